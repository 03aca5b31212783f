package dev.baton.spring.internal.metrics;

import dev.baton.JobRun;
import dev.baton.JobRun.Outcome;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/** Reports one job's record as it was last read, so that a scrape never waits for the store. */
final class LastRunGauges {
  private final MultiGauge node;
  private volatile Optional<JobRun> lastRun = Optional.empty();

  LastRunGauges(String job, MeterRegistry registry) {
    newGaugeBuilder("baton.job.last.tick", job, run -> run.tick().toEpochMilli() / 1000.0)
        .description("The tick of the last run on any node, since the epoch")
        .baseUnit("seconds")
        .register(registry);
    for (Outcome outcome :
        List.of(Outcome.STARTED, Outcome.SUCCEEDED, Outcome.FAILED, Outcome.LOST)) {
      newGaugeBuilder("baton.job.last.outcome", job, run -> run.outcome() == outcome ? 1 : 0)
          .description("1 for the outcome of the last run on any node")
          .tag("outcome", JobMeters.toTagValue(outcome))
          .register(registry);
    }
    node =
        MultiGauge.builder("baton.job.last.node")
            .description("1, tagged with the host of the last run")
            .tag("name", job)
            .register(registry);
  }

  /** The row of an earlier host is removed, so a job has at most one row. */
  void update(Optional<JobRun> run) {
    lastRun = run;
    node.register(
        run.stream()
            .<MultiGauge.Row<?>>map(it -> MultiGauge.Row.of(Tags.of("node", it.host()), 1))
            .toList());
  }

  private Gauge.Builder<?> newGaugeBuilder(
      String name, String job, ToDoubleFunction<JobRun> value) {
    return Gauge.builder(name, () -> lastRun.map(value::applyAsDouble).orElse(Double.NaN))
        .tag("name", job);
  }
}
