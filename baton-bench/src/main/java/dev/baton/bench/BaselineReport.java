package dev.baton.bench;

import static dev.baton.bench.Table.formatNumber;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Compares this checkout with a {@link Baseline}, as Markdown. */
record BaselineReport(Suite suite, Results results) {
  private static final double MIN_RATIO = 0.95;

  String toMarkdown() {
    Table table =
        new Table(
            "Workload",
            "Locks/s",
            "Baseline",
            "Ratio",
            "Range of ratios",
            "p99 wait, ms",
            "Baseline",
            "At least " + MIN_RATIO);
    suite.workloads().forEach(workload -> addRow(table, workload));
    return table
        + "The ratio is the median, over the rounds, of this checkout's locks/s divided by the"
        + " baseline's in the same round.\n\n";
  }

  /** The two runs of a round are consecutive, so a drift of the machine's speed cancels out. */
  private void addRow(Table table, Workload workload) {
    List<Metrics> current = results.getRounds(workload, Library.BATON);
    List<Metrics> baseline = results.getRounds(workload, Library.BATON_BASELINE);
    double[] ratios =
        IntStream.range(0, current.size())
            .mapToDouble(i -> current.get(i).locksPerSecond() / baseline.get(i).locksPerSecond())
            .toArray();
    var range = Arrays.stream(ratios).summaryStatistics();
    double ratio = Metrics.median(ratios);
    table.add(
        workload.toString(),
        formatNumber(Metrics.median(current).locksPerSecond(), 0),
        formatNumber(Metrics.median(baseline).locksPerSecond(), 0),
        Report.formatRoundedDown(ratio) + "x",
        formatNumber(range.getMin(), 2) + " to " + formatNumber(range.getMax(), 2),
        formatNumber(Metrics.median(current).p99WaitMillis(), 2),
        formatNumber(Metrics.median(baseline).p99WaitMillis(), 2),
        Table.formatResult(ratio >= MIN_RATIO));
  }
}
