package dev.baton.jdbc.internal.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;

/** A row's key is {@code <scope>/<name>} as UTF-8 bytes, so that no collation applies to it. */
record KeyCodec(String scope) {

  /** Returns the codec for the locks of one epoch. Those of other epochs are invisible to it. */
  KeyCodec withEpoch(long epochId) {
    return new KeyCodec(scope + "/" + HexFormat.of().toHexDigits(epochId));
  }

  /** Returns the key of a marker row, which is outside the range of all names. */
  byte[] encodeScope() {
    return scope.getBytes(UTF_8);
  }

  byte[] encodeName(String name) {
    return (scope + "/" + name).getBytes(UTF_8);
  }

  List<byte[]> encodeNames(Collection<String> names) {
    return names.stream().map(this::encodeName).toList();
  }

  String decodeName(byte[] key) {
    return new String(key, UTF_8).substring(scope.length() + 1);
  }

  /** Returns a key greater than that of every name with {@code prefix}. UTF-8 has no byte 255. */
  byte[] encodeUpperBound(String prefix) {
    byte[] key = encodeName(prefix);
    byte[] upperBound = Arrays.copyOf(key, key.length + 1);
    upperBound[key.length] = (byte) 255;
    return upperBound;
  }

  /** Returns the inclusive lower bound and the exclusive upper bound of all keys. */
  List<byte[]> encodeRange() {
    return List.of(encodeName(""), encodeUpperBound(""));
  }
}
