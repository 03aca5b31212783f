package dev.baton.spi.session;

import java.time.Duration;

/**
 * Estimates the highest token that a store has issued to any client, so that this client can
 * restore it after the store has lost its data and its clock has stepped back.
 */
final class TokenBound {
  private final long maxAgeNanos;
  private long reportedToken;
  private long reportedAtNanos;

  TokenBound(Duration lease) {
    this.maxAgeNanos = lease.toNanos();
  }

  /** {@code sentAtNanos} is the time of the batch whose response had {@code highestToken}. */
  void update(long highestToken, long sentAtNanos) {
    reportedToken = highestToken;
    reportedAtNanos = sentAtNanos;
  }

  /** Tokens follow the store's clock, so the bound rises by one per microsecond, plus 1% drift. */
  long getBound(long nowNanos) {
    return reportedToken == 0
        ? 0
        : reportedToken + Math.min(nowNanos - reportedAtNanos, maxAgeNanos) / 990;
  }
}
