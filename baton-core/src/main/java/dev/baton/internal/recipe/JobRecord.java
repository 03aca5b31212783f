package dev.baton.internal.recipe;

import dev.baton.JobRun;
import dev.baton.Tick;
import dev.baton.internal.support.ProcessId;
import dev.baton.spi.VersionedRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A job's last run, and the rule for when the next one is due. It is stored as {@code <tick>
 * <outcome> <periodOffset in milliseconds> <clientId> <pid>@<host>}.
 *
 * @param periodOffset the time from the start of the run's period to this write; negative if early
 * @param age the time since this write
 */
record JobRecord(JobRun run, Duration periodOffset, String clientId, Duration age) {
  /** A tick that is still in the future this long after its run came from an incorrect clock. */
  private static final Duration MAX_CLOCK_SKEW = Duration.ofMinutes(5);

  static JobRecord parse(VersionedRecord stored) {
    String[] fields = stored.text().split(" ", 5);
    ProcessId process = ProcessId.parse(fields[4]);
    return new JobRecord(
        new JobRun(
            Instant.parse(fields[0]),
            process.host(),
            process.pid(),
            JobRun.Outcome.valueOf(fields[1].toUpperCase(Locale.ROOT))),
        Duration.ofMillis(Long.parseLong(fields[2])),
        fields[3],
        stored.age());
  }

  /** Returns the record of a run that starts now. An early fixed-rate run has a negative offset. */
  static JobRecord forStart(Tick tick, @Nullable JobRecord last, String clientId) {
    Duration lateness =
        last == null ? Duration.ZERO : last.getTimeSinceTick(tick).minus(tick.period());
    ProcessId process = ProcessId.current();
    return new JobRecord(
        new JobRun(
            tick instanceof Tick.At at ? at.scheduled() : Instant.now(),
            process.host(),
            process.pid(),
            JobRun.Outcome.STARTED),
        tick instanceof Tick.FixedRate && lateness.isNegative() ? lateness : Duration.ZERO,
        clientId,
        Duration.ZERO);
  }

  JobRecord withOutcome(JobRun.Outcome outcome, Duration runTime) {
    return new JobRecord(
        new JobRun(run.tick(), run.host(), run.pid(), outcome),
        periodOffset.plus(runTime),
        clientId,
        Duration.ZERO);
  }

  JobRecord withAge(Duration newAge) {
    return new JobRecord(run, periodOffset, clientId, newAge);
  }

  /** Returns whether {@code tick}, on the client {@code callerId}, is due after this run. */
  boolean isFollowedBy(Tick tick, String callerId) {
    return switch (tick) {
      case Tick.At(Instant scheduled, _) ->
          scheduled.isAfter(run.tick())
              || (scheduled.isBefore(run.tick())
                  && run.tick().isAfter(Instant.now())
                  && age.compareTo(MAX_CLOCK_SKEW) > 0);
      case Tick.FixedRate(Duration period) -> {
        // The last runner's timer is known to be in phase, so an early call from it is only jitter.
        Duration tolerance = period.dividedBy(callerId.equals(clientId) ? 2 : 10);
        yield getTimeSinceTick(tick).plus(tolerance).compareTo(period) >= 0;
      }
      // The store's clock may run up to 2% slower than the caller's timer.
      case Tick.FixedDelay(Duration delay) ->
          age.plus(delay.dividedBy(50)).plusMillis(1).compareTo(delay) >= 0;
    };
  }

  String format() {
    return String.join(
        " ",
        run.tick().toString(),
        run.outcome().name().toLowerCase(Locale.ROOT),
        Long.toString(periodOffset.toMillis()),
        clientId,
        new ProcessId(run.pid(), run.host()).toString());
  }

  /** Limits a negative offset to half a period, because the period may have been longer then. */
  private Duration getTimeSinceTick(Tick tick) {
    Duration minOffset = tick.period().dividedBy(-2);
    return age.plus(periodOffset.compareTo(minOffset) < 0 ? minOffset : periodOffset);
  }
}
