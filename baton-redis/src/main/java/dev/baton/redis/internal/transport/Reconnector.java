package dev.baton.redis.internal.transport;

import dev.baton.internal.support.Backoff;
import dev.baton.internal.support.Ticker;
import java.time.Duration;

/** Schedules a {@link Pipeline}'s attempts to connect. The pipeline's lock guards it. */
final class Reconnector {
  private static final Duration INITIAL_DELAY = Duration.ofMillis(10);

  private final long maxDelayNanos;
  private final Backoff backoff;
  private long dueAtNanos = Ticker.SYSTEM.nanoTime();
  private boolean connecting;

  Reconnector(Duration maxDelay) {
    this.maxDelayNanos = maxDelay.toNanos();
    this.backoff = new Backoff(INITIAL_DELAY, maxDelay);
  }

  /**
   * Returns 0 to the one thread that must connect now, and to any other the nanoseconds to wait.
   */
  long tryBeginAttempt(long nowNanos) {
    if (connecting) {
      return maxDelayNanos;
    }
    connecting = nowNanos - dueAtNanos >= 0;
    return connecting ? 0 : dueAtNanos - nowNanos;
  }

  void endAttempt() {
    connecting = false;
  }

  void delayNextAttempt() {
    dueAtNanos = Ticker.SYSTEM.nanoTime() + backoff.nextDelayNanos();
  }

  void resetBackoff() {
    backoff.reset();
  }
}
