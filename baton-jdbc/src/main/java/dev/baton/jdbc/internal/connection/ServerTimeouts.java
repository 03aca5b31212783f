package dev.baton.jdbc.internal.connection;

import dev.baton.internal.support.Durations;
import dev.baton.spi.StoreSettings;
import java.time.Duration;

/**
 * The timeouts that the server enforces. They expire before the client's {@link
 * StoreSettings#replyTimeout}: InnoDB does not detect that a waiting client has disconnected, and
 * slows down with each abandoned statement that waits for a row.
 */
record ServerTimeouts(StoreSettings settings) {
  private static final Duration MIN_CONTENTION_TIMEOUT = Duration.ofMillis(200);

  /** Returns the limit for one wait for one row lock. */
  Duration getLockWaitTimeout() {
    return settings.replyTimeout().dividedBy(2);
  }

  /** Returns the limit for one statement, which can wait for many row locks in sequence. */
  Duration getStatementTimeout() {
    return settings.replyTimeout().multipliedBy(3).dividedBy(4);
  }

  /**
   * Returns the limit for a statement on rows that many clients may request: {@code storeTimeout /
   * 15}, at least 200 ms, and at most {@link #getStatementTimeout}. It is short because a long row
   * lock queue is expensive: InnoDB moves every waiter whenever the row changes size, and
   * PostgreSQL wakes every waiter at each commit.
   */
  Duration getContentionTimeout() {
    Duration scaled = settings.storeTimeout().dividedBy(15);
    return Durations.min(
        scaled.compareTo(MIN_CONTENTION_TIMEOUT) > 0 ? scaled : MIN_CONTENTION_TIMEOUT,
        getStatementTimeout());
  }
}
