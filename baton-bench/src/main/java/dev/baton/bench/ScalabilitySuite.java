package dev.baton.bench;

import static dev.baton.bench.Table.formatNumber;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** The subcommand {@code shapes}: extreme workloads, each compared with the one that it varies. */
@Command(
    name = "shapes",
    sortOptions = false,
    description = "Runs Baton alone with many clients, waiters and held locks, and other shapes.")
final class ScalabilitySuite implements Runnable {
  private record Variant(Workload workload, Workload base) {}

  private static final List<Variant> VARIANTS =
      List.of(
          new Variant(Workload.SPREAD, Workload.SPREAD),
          new Variant(Workload.HELD_10K, Workload.SPREAD),
          new Variant(Workload.HELD_100K, Workload.SPREAD),
          new Variant(Workload.LONG_NAMES, Workload.SPREAD),
          new Variant(Workload.VIRTUAL_SPREAD, Workload.SPREAD),
          new Variant(Workload.HOT, Workload.HOT),
          new Variant(Workload.SKEWED, Workload.HOT),
          new Variant(Workload.CLIENTS_200, Workload.HOT),
          new Variant(Workload.VIRTUAL_HOT, Workload.HOT),
          new Variant(Workload.WORK_5MS, Workload.WORK_5MS),
          new Variant(Workload.WAITERS_1K, Workload.WAITERS_1K),
          new Variant(Workload.WAITERS_10K, Workload.WAITERS_1K),
          new Variant(Workload.VIRTUAL_1K, Workload.WAITERS_1K),
          new Variant(Workload.VIRTUAL_10K, Workload.VIRTUAL_1K));

  @Mixin Options options = new Options();
  @Mixin StoreOption storeOption = new StoreOption();

  @Override
  public void run() {
    List<Workload> runnable = new ArrayList<>();
    StringBuilder skipped = new StringBuilder();
    for (Workload workload :
        Options.select(options.workloads, VARIANTS.stream().map(Variant::workload).toList())) {
      Optional<String> skipReason = findSkipReason(workload).map(reason -> workload + " " + reason);
      if (skipReason.isEmpty()) {
        runnable.add(workload);
      } else if (options.workloads.isEmpty()) {
        skipped.append("- Not run: ").append(skipReason.get()).append('\n');
      } else {
        throw new IllegalArgumentException(skipReason.get());
      }
    }
    Suite suite =
        new Suite(
            storeOption.store::deploy,
            runnable,
            List.of(Library.BATON),
            List.of(),
            List.of(),
            MeasurementConfig.SCALABILITY);
    Comparison.Outcome outcome = new Comparison(suite, options).run();
    System.out.print(createTable(outcome.results()) + outcome.conditions() + skipped);
  }

  private Optional<String> findSkipReason(Workload workload) {
    if (workload == Workload.HELD_100K && storeOption.store.getMaxHeldLocks() < 100_000) {
      return Optional.of("needs more locks than one client can hold on " + storeOption.store);
    }
    return Optional.empty();
  }

  static Table createTable(Results results) {
    Table table =
        new Table(
            "Shape",
            "Locks/s",
            "Ratio",
            "p99 wait, ms",
            "Least share",
            "Client CPU, us/lock",
            "Store CPU, us/lock",
            "Longest script, ms",
            "JIT");
    for (Variant variant : VARIANTS) {
      results
          .getMedian(variant.workload(), Library.BATON)
          .ifPresent(metrics ->
              table.add(
                  variant.workload().toString(),
                  formatNumber(metrics.locksPerSecond(), 0),
                  results
                      .getMedian(variant.base(), Library.BATON)
                      .filter(base -> variant.base() != variant.workload())
                      .map(base -> metrics.locksPerSecond() / base.locksPerSecond())
                      .map(ratio -> formatNumber(ratio, 2) + "x " + variant.base())
                      .orElse(""),
                  formatNumber(metrics.p99WaitMillis(), 2),
                  formatNumber(metrics.minShare(), 2),
                  formatNumber(metrics.clientMicrosPerLock(), 1),
                  formatNumber(metrics.storeMicrosPerLock(), 1),
                  results
                      .getLongestScript(variant.workload())
                      .map(ScriptTimes::formatMillis)
                      .orElse(""),
                  formatNumber(100 * metrics.jitShare(), 0) + "%"));
    }
    return table;
  }
}
