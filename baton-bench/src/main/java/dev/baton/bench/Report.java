package dev.baton.bench;

import static dev.baton.bench.Table.formatNumber;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The results of a suite as Markdown. */
record Report(Suite suite, Results results) {
  String toMarkdown() {
    return createMetricsTable().toString() + createRatioTable() + createTargetTable();
  }

  private Table createMetricsTable() {
    Table table =
        new Table(
            "Workload",
            "Library",
            "Locks/s",
            "Range of rounds",
            "p99 wait, ms",
            "Least share",
            "Store CPU, us/lock",
            "JIT");
    for (Workload workload : suite.workloads()) {
      for (Library library : suite.libraries()) {
        var speeds =
            results.getRounds(workload, library).stream()
                .mapToDouble(Metrics::locksPerSecond)
                .summaryStatistics();
        results
            .getMedian(workload, library)
            .ifPresent(median ->
                table.add(
                    workload.toString(),
                    library.title,
                    formatNumber(median.locksPerSecond(), 0),
                    formatNumber(speeds.getMin(), 0) + " to " + formatNumber(speeds.getMax(), 0),
                    formatNumber(median.p99WaitMillis(), 2),
                    formatNumber(median.minShare(), 2),
                    formatNumber(median.storeMicrosPerLock(), 1),
                    formatNumber(100 * median.jitShare(), 0) + "%"));
      }
    }
    return table;
  }

  private Table createRatioTable() {
    Table table =
        new Table(
            createRow(
                "Workload", "Locks/s of", suite.peers().stream().map(peer -> "/ " + peer.title())));
    for (Workload workload : suite.workloads()) {
      for (Library subject : suite.subjects()) {
        List<Optional<Double>> ratios =
            suite.peers().stream()
                .map(peer -> results.getSpeedRatio(workload, subject, peer))
                .toList();
        if (ratios.stream().anyMatch(Optional::isPresent)) {
          table.add(
              createRow(
                  workload.toString(),
                  subject.title,
                  ratios.stream()
                      .map(ratio ->
                          ratio.map(value -> formatRoundedDown(value) + "x").orElse("not run"))));
        }
      }
    }
    return table;
  }

  private Table createTargetTable() {
    Table table = new Table("Workload", "Target", "At least", "Measured", "Result");
    for (Target target : suite.targets()) {
      target
          .measure()
          .apply(results)
          .ifPresent(measured ->
              table.add(
                  target.workload().toString(),
                  target.title(),
                  formatNumber(target.minimum(), 1),
                  formatRoundedDown(measured),
                  Table.formatResult(measured >= target.minimum())));
    }
    return table;
  }

  private static List<String> createRow(String first, String second, Stream<String> rest) {
    return Stream.concat(Stream.of(first, second), rest).toList();
  }

  /** Rounds down, so that a ratio just below its target does not print as the target. */
  static String formatRoundedDown(double ratio) {
    return BigDecimal.valueOf(ratio).setScale(2, RoundingMode.DOWN).toPlainString();
  }
}
