package dev.baton.internal.support;

/** A monotonic clock. Tests inject one that they control. */
@FunctionalInterface
public interface Ticker {
  /** The JVM's monotonic clock. */
  Ticker SYSTEM = System::nanoTime;

  /** Returns nanoseconds since an arbitrary origin. Compare two readings only by subtraction. */
  long nanoTime();

  /** Returns the earlier of two readings, also across an overflow. */
  static long min(long firstNanos, long secondNanos) {
    return firstNanos - secondNanos < 0 ? firstNanos : secondNanos;
  }
}
