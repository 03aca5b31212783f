package dev.baton.internal.support;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.slf4j.Logger;

/**
 * Logs at most ten warnings between two calls of {@link #logSummary}, and counts the rest.
 * Thread-safe, and never blocks on an appender.
 */
public final class RateLimitedLogger {
  private static final int MAX_WARNINGS_PER_SUMMARY = 10;

  private final Logger log;
  private final String summaryFormat;
  private final AtomicInteger warningCount = new AtomicInteger();

  /** {@code summaryFormat} has one <code>{}</code>, for the number of suppressed warnings. */
  public RateLimitedLogger(Logger log, String summaryFormat) {
    this.log = log;
    this.summaryFormat = summaryFormat;
  }

  /** Runs {@code statement} on the logging thread, unless the limit has been reached. */
  public void submit(Consumer<Logger> statement) {
    if (warningCount.incrementAndGet() <= MAX_WARNINGS_PER_SUMMARY) {
      AsyncLogger.submit(() -> statement.accept(log));
    }
  }

  /** Logs the number of suppressed warnings, if there were any, and resets the limit. */
  public void logSummary() {
    int suppressedCount = warningCount.getAndSet(0) - MAX_WARNINGS_PER_SUMMARY;
    if (suppressedCount > 0) {
      AsyncLogger.submit(() -> log.warn(summaryFormat, suppressedCount));
    }
  }
}
