package dev.baton.internal.support;

import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;

/** Logs the start and the end of each outage once. Thread-safe, and never blocks on an appender. */
public final class OutageReporter {
  private final Logger log;
  private final AtomicBoolean outageReported = new AtomicBoolean();

  public OutageReporter(Logger log) {
    this.log = log;
  }

  /** Logs a warning in SLF4J's format, unless the current outage has been reported. */
  public void reportOutage(String format, Object... arguments) {
    if (!outageReported.getAndSet(true)) {
      AsyncLogger.submit(() -> log.warn(format, arguments));
    }
  }

  /** If an outage has been reported, ends it and logs that {@code server} is available. */
  public void reportRecovery(String server) {
    if (clearOutage()) {
      AsyncLogger.submit(() -> log.info("{} is available again", server));
    }
  }

  /** Ends the current outage without logging. Returns whether one had been reported. */
  public boolean clearOutage() {
    return outageReported.get() && outageReported.getAndSet(false);
  }
}
