package dev.baton.internal.engine.queue;

import static dev.baton.internal.support.Escaper.quote;

import dev.baton.internal.support.Durations;
import dev.baton.internal.support.RateLimitedLogger;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs leases that are older than {@code warnAfter}, which their owner may have failed to close.
 */
final class LeakDetector {
  private static final Logger log = LoggerFactory.getLogger(LeakDetector.class);

  private final Duration warnAfter;

  /** Each warning takes a stack trace, which costs a safepoint. */
  private final RateLimitedLogger warnings;

  LeakDetector(Duration warnAfter) {
    this.warnAfter = warnAfter;
    this.warnings =
        new RateLimitedLogger(
            log, "{} more leases have been held for over " + Durations.format(warnAfter));
  }

  Duration getWarnAfter() {
    return warnAfter;
  }

  void report(List<DefaultLease> overdueLeases) {
    for (DefaultLease lease : overdueLeases) {
      if (!lease.isLeakWarningSuppressed()) {
        warnings.submit(_ -> logWarning(lease));
      }
    }
    warnings.logSummary();
  }

  private static void logWarning(DefaultLease lease) {
    String threadName = quote(lease.getThread().getName());
    Exception stack = new Exception("Current stack of thread " + threadName);
    stack.setStackTrace(lease.getThread().getStackTrace());
    log.warn(
        "{} has been held for {} since thread {} acquired it, and stays held until it is closed. If"
            + " that is intended, raise warnAfter; to end such leases, set maxHold.",
        lease,
        Durations.format(lease.getAge()),
        threadName,
        stack);
  }
}
