package dev.baton.spi.rounds;

import dev.baton.spi.session.Batch;
import java.util.concurrent.TimeUnit;

/**
 * Delays the next batch by up to 1 ms, so that the callers of the previous batch can join it.
 * Otherwise callers split into two alternating half-size batches. Not thread-safe.
 */
final class BatchLinger {
  private static final int MIN_CALLER_COUNT = 4;
  private static final long MAX_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private long lastBatchNumber;
  private int expectedCommandCount;
  private long deadlineNanos;

  /** Must be called before the callers are notified, so that {@code unsentCount} excludes them. */
  void recordResponse(Batch batch, int unsentCount, long nowNanos) {
    int callerCount = batch.commands().size();
    if (batch.number() != lastBatchNumber && callerCount > 0) {
      lastBatchNumber = batch.number();
      expectedCommandCount = callerCount < MIN_CALLER_COUNT ? 0 : unsentCount + callerCount;
      deadlineNanos = nowNanos + Math.min((nowNanos - batch.createdAtNanos()) / 3, MAX_DELAY_NANOS);
    }
  }

  /** Returns zero or less if the next batch may start. */
  long getRemainingNanos(int unsentCount, long nowNanos) {
    return unsentCount >= expectedCommandCount ? 0 : deadlineNanos - nowNanos;
  }
}
