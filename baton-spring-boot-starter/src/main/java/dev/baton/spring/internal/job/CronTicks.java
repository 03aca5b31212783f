package dev.baton.spring.internal.job;

import dev.baton.Tick;
import dev.baton.internal.support.Durations;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.support.CronExpression;

/** Derives the fire time of a call from the clock, since Spring does not pass it to a task. */
record CronTicks(List<Cron> crons, ZoneId schedulerZone) {
  private static final Duration MAX_EARLY_START = Duration.ofMinutes(1);
  private static final Duration MAX_PERIOD = Duration.ofDays(3650);
  private static final long MAX_LOOKBACK_SECONDS = 1L << 31;
  private static final long NEVER = Long.MAX_VALUE;

  /** Without a zone, it fires in the scheduler's. */
  record Cron(CronExpression expression, @Nullable ZoneId zone) {}

  /**
   * Returns the last fire time, or the next one if the timer has fired slightly early. Empty if the
   * expressions never fire.
   */
  Optional<Tick> findTickAt(Instant now) {
    long last = findLastFireTime(now.getEpochSecond());
    if (last == NEVER) {
      return Optional.empty();
    }
    Tick.At tick = createTick(last);
    Duration early = Durations.min(tick.period().dividedBy(4), MAX_EARLY_START);
    return Optional.of(
        now.plus(early).isBefore(tick.next()) ? tick : createTick(tick.next().getEpochSecond()));
  }

  private Tick.At createTick(long second) {
    long next = Math.min(findNextFireTime(second), second + MAX_PERIOD.toSeconds());
    return new Tick.At(Instant.ofEpochSecond(second), Instant.ofEpochSecond(next));
  }

  /**
   * An expression gives only later times, so this is an exponential search and then a binary one.
   */
  private long findLastFireTime(long now) {
    long lookbackSeconds = 1;
    while (findNextFireTime(now - lookbackSeconds) > now) {
      lookbackSeconds *= 2;
      if (lookbackSeconds > MAX_LOOKBACK_SECONDS) {
        return NEVER;
      }
    }
    long lowerBound = now - lookbackSeconds;
    long upperBound = now - lookbackSeconds / 2;
    while (upperBound - lowerBound > 1) {
      long middle = lowerBound + (upperBound - lowerBound) / 2;
      if (findNextFireTime(middle) <= now) {
        lowerBound = middle;
      } else {
        upperBound = middle;
      }
    }
    return findNextFireTime(lowerBound);
  }

  private long findNextFireTime(long second) {
    long first = NEVER;
    for (Cron cron : crons) {
      ZoneId zone = cron.zone() == null ? schedulerZone : cron.zone();
      ZonedDateTime next = cron.expression().next(Instant.ofEpochSecond(second).atZone(zone));
      if (next != null) {
        first = Math.min(first, next.toEpochSecond());
      }
    }
    return first;
  }
}
