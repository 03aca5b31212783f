package dev.baton.spring.internal.job;

import dev.baton.Tick;
import java.lang.reflect.Method;
import java.time.Clock;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.format.annotation.DurationFormat;
import org.springframework.format.datetime.standard.DurationFormatterUtils;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.StringUtils;

/** A method's {@link Scheduled} annotations, read by Spring's rules, as a source of ticks. */
final class Schedule {
  /** A disabled schedule has no tick, so a direct call only must not overlap another run. */
  private static final Tick DISABLED = Tick.fixedDelay(Duration.ofNanos(1));

  private final UnaryOperator<String> resolver;
  private final List<CronTicks.Cron> crons = new ArrayList<>();
  private final List<Tick> intervals = new ArrayList<>();
  private final Set<String> schedulers = new HashSet<>();

  Schedule(Method method, UnaryOperator<String> resolver) {
    this.resolver = resolver;
    Set<Scheduled> annotations =
        AnnotatedElementUtils.getMergedRepeatableAnnotations(
            method, Scheduled.class, Schedules.class);
    if (annotations.isEmpty()) {
      throw new IllegalArgumentException(
          "it has no @Scheduled to take its ticks from. Add one, or call baton.runOnce.");
    }
    annotations.forEach(this::addTrigger);
    if (schedulers.size() > 1 || (!intervals.isEmpty() && intervals.size() + crons.size() > 1)) {
      throw new IllegalArgumentException(
          "a call cannot determine which of its several schedules fired it. Give each a method of its own; only cron expressions on one scheduler can share one.");
    }
  }

  Tick getCurrentTick(SchedulerClocks clocks) {
    if (crons.isEmpty()) {
      return intervals.isEmpty() ? DISABLED : intervals.getFirst();
    }
    Clock clock = getScheduler(clocks).getClock();
    return new CronTicks(crons, clock.getZone()).findTickAt(clock.instant()).orElse(DISABLED);
  }

  TaskScheduler getScheduler(SchedulerClocks clocks) {
    return clocks.getScheduler(schedulers.iterator().next());
  }

  private void addTrigger(Scheduled scheduled) {
    String cron = resolver.apply(scheduled.cron());
    if (cron.equals(Scheduled.CRON_DISABLED)) {
      return;
    }
    schedulers.add(resolver.apply(scheduled.scheduler()));
    if (StringUtils.hasText(cron)) {
      String zone = resolver.apply(scheduled.zone());
      crons.add(
          new CronTicks.Cron(
              CronExpression.parse(cron),
              StringUtils.hasText(zone) ? StringUtils.parseTimeZoneString(zone).toZoneId() : null));
      return;
    }
    ChronoUnit unit = scheduled.timeUnit().toChronoUnit();
    Duration delay = parseDuration(scheduled.fixedDelay(), scheduled.fixedDelayString(), unit);
    Duration rate = parseDuration(scheduled.fixedRate(), scheduled.fixedRateString(), unit);
    intervals.add(
        Optional.ofNullable(delay)
            .map(Tick::fixedDelay)
            .or(() -> Optional.ofNullable(rate).map(Tick::fixedRate))
            .orElseThrow(() ->
                new IllegalArgumentException(
                    "a one-time task fires whenever a node starts, so the nodes have no tick in common. Give it a cron, fixedRate or fixedDelay, or use @WithLock.")));
  }

  private @Nullable Duration parseDuration(long number, String text, ChronoUnit unit) {
    if (number >= 0) {
      return Duration.of(number, unit);
    }
    String resolved = resolver.apply(text);
    return StringUtils.hasText(resolved)
        ? DurationFormatterUtils.detectAndParse(resolved, DurationFormat.Unit.fromChronoUnit(unit))
        : null;
  }
}
