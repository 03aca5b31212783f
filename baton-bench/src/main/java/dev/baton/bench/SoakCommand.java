package dev.baton.bench;

import static dev.baton.bench.Table.formatCount;
import static dev.baton.bench.Table.formatNumber;

import dev.baton.bench.soak.MixedLoad;
import dev.baton.bench.soak.Series;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command line and the report of {@code scripts/bench soak}. */
@Command(
    name = "soak",
    sortOptions = false,
    description = "Runs a steady mixed load, and fails if heap, threads or the store grow.")
final class SoakCommand implements Callable<Integer> {
  private static final int SAMPLE_COUNT = 12;
  private static final List<Gauge> JVM_GAUGES =
      List.of(
          new Gauge("Live heap, KB", 500, () -> Gauge.measureLiveHeapBytes() / 1e3),
          new Gauge("Threads", 4, () -> ManagementFactory.getThreadMXBean().getThreadCount()));

  @Mixin StoreOption storeOption = new StoreOption();

  @Option(
      names = "--minutes",
      converter = PositiveNumberConverter.class,
      description = "How long to run. Default: ${DEFAULT-VALUE}.")
  double minutes = 20;

  private final Map<Gauge, Series> seriesByGauge = new LinkedHashMap<>();

  @Override
  public Integer call() throws InterruptedException, ExecutionException {
    System.err.println("Connecting, and waiting for the grace period of an empty store");
    try (Deployment store = storeOption.store.deploy()) {
      for (List<Gauge> gauges : List.of(JVM_GAUGES, store.createSizeGauges())) {
        gauges.forEach(gauge -> seriesByGauge.put(gauge, new Series(gauge.tolerance())));
      }
      Table samples;
      try (MixedLoad load =
          new MixedLoad(store.url(Workload.Distance.NEAR), storeOption.store != Store.QUORUM)) {
        samples = collectSamples(load);
      }
      System.out.print(
          samples.toString()
              + createResultTable()
              + Series.RULE
              + "\n\n"
              + Environment.describe(store));
      return seriesByGauge.values().stream().anyMatch(Series::isGrowing) ? 1 : 0;
    }
  }

  private Table collectSamples(MixedLoad load) throws InterruptedException, ExecutionException {
    List<String> headings = new ArrayList<>(List.of("Minute", "Calls"));
    seriesByGauge.keySet().forEach(gauge -> headings.add(gauge.title()));
    Table table = new Table(headings);
    System.err.println(headings);
    for (int sample = 1; sample <= SAMPLE_COUNT; sample++) {
      load.runFor(Duration.ofMillis((long) (minutes * 60_000 / SAMPLE_COUNT)));
      List<String> row =
          new ArrayList<>(
              List.of(
                  formatNumber(minutes * sample / SAMPLE_COUNT, 1),
                  formatCount(load.getCallCount())));
      seriesByGauge.forEach((gauge, series) -> {
        double value = gauge.sampler().getAsDouble();
        series.add(value);
        row.add(formatNumber(value, 0));
      });
      System.err.println(row);
      table.add(row);
    }
    return table;
  }

  private Table createResultTable() {
    Table table = new Table("Series", "Rise", "Tolerance", "Result");
    seriesByGauge.forEach((gauge, series) ->
        table.add(
            gauge.title(),
            formatNumber(series.computeRise(), 0),
            formatNumber(series.tolerance(), 0),
            series.isGrowing() ? "**grows**" : "flat"));
    return table;
  }
}
