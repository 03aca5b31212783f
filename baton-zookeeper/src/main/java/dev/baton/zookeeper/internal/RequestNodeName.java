package dev.baton.zookeeper.internal;

import dev.baton.spi.Mode;
import dev.baton.spi.Request;
import java.util.Locale;

/**
 * The name {@code <session>_<request>_<mode>_<token count>_<sequence>} of a request's znode. Fields
 * are parsed on demand, because only a few names of a long queue are examined.
 *
 * @param order the sequence number, or the zxid once a lock's sequence counter has overflowed
 */
record RequestNodeName(String text, long order) {
  /** Returns the name without the sequence number, which the server appends. */
  static String formatPrefix(String sessionId, long requestId, Request request) {
    return sessionId + "_" + requestId + "_" + request.mode() + "_" + request.tokens() + "_";
  }

  /** Formats {@code sequence} as the server does. */
  static String formatSequence(int sequence) {
    return String.format(Locale.ROOT, "%010d", sequence);
  }

  static int parseSequence(String nameOrPath) {
    return Integer.parseInt(nameOrPath, nameOrPath.lastIndexOf('_') + 1, nameOrPath.length(), 10);
  }

  String getSessionId() {
    return getField(0);
  }

  long getRequestId() {
    return Long.parseLong(getField(1));
  }

  Mode getMode() {
    return Mode.parse(getField(2));
  }

  int getTokenCount() {
    return Integer.parseInt(getField(3));
  }

  private String getField(int index) {
    return text.split("_", 5)[index];
  }
}
