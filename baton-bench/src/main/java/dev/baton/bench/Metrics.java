package dev.baton.bench;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * The metrics of one run, or the medians of several.
 *
 * @param minShare the lowest operation count of any thread, divided by the mean
 * @param jitShare the JIT's compilation time, divided by the measured time
 */
record Metrics(
    double locksPerSecond,
    double p99WaitMillis,
    double minShare,
    double storeMicrosPerLock,
    double jitShare,
    double clientMicrosPerLock) {

  static Metrics of(RunResult runResult, Duration storeCpu, Duration clientCpu) {
    return new Metrics(
        runResult.countLocks() / runResult.seconds(),
        runResult.p99WaitMillis(),
        runResult.minShare(),
        storeCpu.toNanos() / 1e3 / runResult.countLocks(),
        runResult.jitSeconds() / runResult.seconds(),
        clientCpu.toNanos() / 1e3 / runResult.countLocks());
  }

  /** Returns the median of each metric separately. */
  static Metrics median(List<Metrics> rounds) {
    return new Metrics(
        median(rounds, Metrics::locksPerSecond),
        median(rounds, Metrics::p99WaitMillis),
        median(rounds, Metrics::minShare),
        median(rounds, Metrics::storeMicrosPerLock),
        median(rounds, Metrics::jitShare),
        median(rounds, Metrics::clientMicrosPerLock));
  }

  private static double median(List<Metrics> rounds, ToDoubleFunction<Metrics> metric) {
    return median(rounds.stream().mapToDouble(metric).toArray());
  }

  static double median(double[] values) {
    double[] sorted = Arrays.stream(values).sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }
}
