package dev.baton.internal.support;

import java.time.Duration;
import java.util.random.RandomGenerator;

/** Exponential backoff: each delay is twice the previous one, up to a maximum. Not thread-safe. */
public final class Backoff {
  private final long initialNanos;
  private final long maxNanos;
  private long nextNanos;

  /** Both durations must be positive. {@code maxDelay} also limits the first delay. */
  public Backoff(Duration initialDelay, Duration maxDelay) {
    maxNanos = maxDelay.toNanos();
    initialNanos = Math.min(initialDelay.toNanos(), maxNanos);
    nextNanos = initialNanos;
  }

  /** Returns the next delay without advancing. */
  public long peekDelayNanos() {
    return nextNanos;
  }

  /** Returns the next delay, and doubles the one after it. */
  public long nextDelayNanos() {
    long delayNanos = nextNanos;
    nextNanos = delayNanos > maxNanos / 2 ? maxNanos : 2 * delayNanos;
    return delayNanos;
  }

  /** Returns a random value below the next delay, so that competing clients retry apart. */
  public long nextJitteredDelayNanos(RandomGenerator random) {
    return random.nextLong(nextDelayNanos());
  }

  /** Restarts at the initial delay. */
  public void reset() {
    nextNanos = initialNanos;
  }
}
