package dev.baton.internal.support;

import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Spins briefly before a thread parks, while spinning succeeds. Parking and unparking cost more
 * than the rest of a batched call. But spinning wastes CPU time when responses are slow, and is
 * slower than parking when all cores are busy. Both cases cause spins that time out, which disable
 * spinning for an exponentially growing period.
 *
 * <p>The fields are unsynchronized statistics: a race causes one spin too many or too few.
 */
public final class AdaptiveSpinner {
  private static final long MIN_DISABLED_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
  private static final long MAX_DISABLED_NANOS = TimeUnit.SECONDS.toNanos(2);
  private static final int INITIAL_SCORE = 16;
  private static final int MAX_SCORE = 1024;

  /**
   * This many yields may take up to {@link #TIME_SLICE_NANOS} in total, because other threads run
   * during them. Later yields stop at {@code limitNanos}.
   */
  private static final int INITIAL_YIELD_COUNT = 16;

  /** The minimum cost of a yield to a thread that does not block. */
  private static final long TIME_SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  private final long limitNanos;
  private int successScore = INITIAL_SCORE;
  private long disabledNanos = MIN_DISABLED_NANOS;
  private long lastTimeoutAtNanos = Ticker.SYSTEM.nanoTime();
  private volatile long disabledUntilNanos = Ticker.SYSTEM.nanoTime();

  /** For a wait that would otherwise end in another thread's call of {@code unpark}. */
  public static AdaptiveSpinner forThread() {
    return new AdaptiveSpinner(400);
  }

  /** For a socket read, whose wake-up is cheaper: it spins only for replies within 100 µs. */
  public static AdaptiveSpinner forSocket() {
    return new AdaptiveSpinner(100);
  }

  private AdaptiveSpinner(long limitMicros) {
    this.limitNanos = TimeUnit.MICROSECONDS.toNanos(limitMicros);
  }

  public boolean isEnabled() {
    return Ticker.SYSTEM.nanoTime() - disabledUntilNanos >= 0;
  }

  /** Returns when {@code condition} holds or the spin times out; immediately if disabled. */
  public void spinUntil(BooleanSupplier condition) {
    if (isEnabled() && !Thread.currentThread().isVirtual() && !condition.getAsBoolean()) {
      yieldUntil(condition);
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // Yielding lets the awaited thread run.
  private void yieldUntil(BooleanSupplier condition) {
    long startNanos = Ticker.SYSTEM.nanoTime();
    long elapsedNanos;
    int yieldCount = 0;
    boolean withinLimit;
    do {
      Thread.yield();
      elapsedNanos = Ticker.SYSTEM.nanoTime() - startNanos;
      withinLimit =
          elapsedNanos < (++yieldCount <= INITIAL_YIELD_COUNT ? TIME_SLICE_NANOS : limitNanos);
    } while (!condition.getAsBoolean() && withinLimit);
    if (withinLimit) {
      recordSuccess();
    } else if (isEnabled()) {
      // A long stall costs more, but only for the first of the threads that observed it.
      boolean isNewStall = startNanos - lastTimeoutAtNanos > 0;
      lastTimeoutAtNanos = startNanos + elapsedNanos;
      recordTimeout(isNewStall ? (int) Math.min(elapsedNanos / limitNanos, INITIAL_SCORE) : 1);
    }
  }

  private void recordSuccess() {
    if (successScore < MAX_SCORE) {
      successScore++;
    } else {
      disabledNanos = MIN_DISABLED_NANOS;
    }
  }

  private void recordTimeout(int penalty) {
    successScore -= penalty;
    if (successScore <= 0) {
      successScore = INITIAL_SCORE;
      disabledUntilNanos = Ticker.SYSTEM.nanoTime() + disabledNanos;
      disabledNanos = Math.min(2 * disabledNanos, MAX_DISABLED_NANOS);
    }
  }
}
