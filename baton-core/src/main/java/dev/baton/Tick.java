package dev.baton;

import java.time.Duration;
import java.time.Instant;

/** Determines which calls of {@link Baton#runOnce}, on all nodes, belong to the same run. */
public sealed interface Tick {

  /**
   * A time on a calendar, such as a cron expression's. The job runs unless it has started for this
   * time or a later one.
   *
   * @param next when the job is due after that
   */
  static Tick at(Instant scheduled, Instant next) {
    return new At(scheduled, next);
  }

  /**
   * One run per period, however the nodes' timers are staggered. A call may be a tenth of a period
   * early, or half on the client that ran last, which does not bring later runs forward.
   */
  static Tick fixedRate(Duration period) {
    return new FixedRate(period);
  }

  /**
   * The job runs if this long has passed since its last run ended. A call may be 2% early, for
   * clocks that differ in rate.
   */
  static Tick fixedDelay(Duration delay) {
    return new FixedDelay(delay);
  }

  /** The time from one tick to the next: above zero, and at most ten years. */
  Duration period();

  /** See {@link Tick#at}. */
  record At(Instant scheduled, Instant next) implements Tick {
    public At {
      if (scheduled == null || next == null) {
        throw new IllegalArgumentException("A tick's times must not be null");
      }
      validatePeriod("The time from a tick to the next", Duration.between(scheduled, next));
    }

    @Override
    public Duration period() {
      return Duration.between(scheduled, next);
    }
  }

  /** See {@link Tick#fixedRate}. */
  record FixedRate(Duration period) implements Tick {
    public FixedRate {
      validatePeriod("A job's period", period);
    }
  }

  /** See {@link Tick#fixedDelay}. */
  record FixedDelay(Duration period) implements Tick {
    public FixedDelay {
      validatePeriod("A job's delay", period);
    }
  }

  private static void validatePeriod(String description, Duration period) {
    if (period == null || !period.isPositive() || period.toDays() > 3653) {
      throw new IllegalArgumentException(
          description + " must be above zero and at most ten years, but is " + period);
    }
  }
}
