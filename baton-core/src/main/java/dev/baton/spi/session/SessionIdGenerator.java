package dev.baton.spi.session;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.function.Supplier;

/**
 * Generates one client's session ids, as {@code <client id>.<random part>}. A counter would repeat
 * ids in two processes that start from one memory snapshot. Thread-safe.
 */
public final class SessionIdGenerator implements Supplier<String> {
  private final SecureRandom random = new SecureRandom();
  private final String clientId = HexFormat.of().toHexDigits(random.nextLong());

  /** Returns 16 random hexadecimal digits. */
  public String getClientId() {
    return clientId;
  }

  @Override
  public String get() {
    return clientId + "." + HexFormat.of().toHexDigits(random.nextLong(), 12);
  }
}
