package dev.baton.spi.session;

import dev.baton.spi.StoreSettings;
import dev.baton.spi.Validity;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * The validity that all grants of one session share: until {@code leaseStartNanos + lease -
 * margin}. Thread-safe.
 */
final class SessionDeadline implements Validity {
  private static final long EXPIRED = Long.MIN_VALUE;

  private final LongSupplier nanoClock;
  private final long validityNanos;
  private final Duration safetyMargin;
  private final AtomicLong deadlineNanos;

  SessionDeadline(StoreSettings settings, long leaseStartNanos, LongSupplier nanoClock) {
    this.nanoClock = nanoClock;
    this.validityNanos = settings.validityPeriod().toNanos();
    this.safetyMargin = settings.margin();
    this.deadlineNanos = new AtomicLong(leaseStartNanos + validityNanos);
  }

  @Override
  public boolean isValid() {
    while (true) {
      long deadline = deadlineNanos.get();
      if (deadline == EXPIRED) {
        return false;
      }
      if (nanoClock.getAsLong() - deadline < 0) {
        return true;
      }
      // Storing EXPIRED prevents a concurrent renew() from making the session valid again.
      deadlineNanos.compareAndSet(deadline, EXPIRED);
    }
  }

  @Override
  public Duration getSafetyMargin() {
    return safetyMargin;
  }

  /** Extends the deadline, unless it has passed. Never shortens it. */
  void renew(long leaseStartNanos) {
    long renewed = leaseStartNanos + validityNanos;
    if (isValid()) {
      deadlineNanos.updateAndGet(
          deadline -> deadline != EXPIRED && renewed - deadline > 0 ? renewed : deadline);
    }
  }

  long getRemainingNanos() {
    long deadline = deadlineNanos.get();
    return deadline == EXPIRED ? 0 : Math.max(0, deadline - nanoClock.getAsLong());
  }

  void expire() {
    deadlineNanos.set(EXPIRED);
  }
}
