package dev.baton.bench;

import java.util.List;

/**
 * The default rounds and durations of a suite, which options override.
 *
 * @param warmUpWith the warm-up workloads, or empty for the measured ones
 * @param measuresScripts whether to record the longest script call of a Redis store
 */
record MeasurementConfig(
    int rounds,
    double seconds,
    double warmUpSeconds,
    List<Workload> warmUpWith,
    boolean measuresScripts) {
  static final MeasurementConfig DEFAULT = new MeasurementConfig(3, 1.5, 30, List.of(), false);

  /** For disk-bound stores, whose throughput depends little on the JIT. */
  static final MeasurementConfig ON_DISK = new MeasurementConfig(3, 1.5, 15, List.of(), false);

  /** Some of these workloads take seconds to set up, so they run once and not in the warm-up. */
  static final MeasurementConfig SCALABILITY =
      new MeasurementConfig(1, 2, 8, List.of(Workload.SPREAD, Workload.HOT), true);
}
