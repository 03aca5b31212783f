package dev.baton.spi.rounds;

import dev.baton.internal.support.Durations;
import java.time.Duration;

/** The failures since work last succeeded, and the limits that follow. Not thread-safe. */
final class RetryState {
  private static final int MAX_BATCH_SIZE = 512;
  private static final int FAILURES_UNTIL_OUTAGE = 4;
  private static final int MAX_QUERY_ATTEMPTS = 3;
  private static final Duration FIRST_RECONNECT_DELAY = Duration.ofMillis(10);

  private int failureCount;
  private int queryFailureCount;
  private long firstFailureAtNanos;
  private int batchSize = MAX_BATCH_SIZE;
  private Duration reconnectDelay = Duration.ZERO;

  int getBatchSize() {
    return batchSize;
  }

  Duration getReconnectDelay() {
    return reconnectDelay;
  }

  boolean hasFailures() {
    return failureCount > 0;
  }

  boolean hasQueryFailures() {
    return queryFailureCount > 0;
  }

  boolean hasReachedFailureLimit() {
    return failureCount >= FAILURES_UNTIL_OUTAGE;
  }

  boolean hasFailedFor(Duration duration, long nowNanos) {
    return hasFailures() && nowNanos - firstFailureAtNanos >= duration.toNanos();
  }

  /** Also reduces the batch size, because the batch may have been too large for its timeout. */
  void recordFailure(long attemptedAtNanos) {
    if (failureCount++ == 0) {
      firstFailureAtNanos = attemptedAtNanos;
    }
    batchSize = Math.max(batchSize / 4, 1);
  }

  /** Returns whether the query has no attempt left. It does not count towards an outage. */
  boolean recordQueryFailure() {
    return ++queryFailureCount >= MAX_QUERY_ATTEMPTS;
  }

  void increaseReconnectDelay(Duration maxDelay) {
    reconnectDelay =
        Durations.min(reconnectDelay.multipliedBy(2).plus(FIRST_RECONNECT_DELAY), maxDelay);
  }

  void increaseBatchSize() {
    batchSize = Math.min(2 * batchSize, MAX_BATCH_SIZE);
  }

  void resetQueryFailures() {
    queryFailureCount = 0;
  }

  void resetFailures() {
    failureCount = 0;
    reconnectDelay = Duration.ZERO;
  }
}
