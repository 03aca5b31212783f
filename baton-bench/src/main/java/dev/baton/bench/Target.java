package dev.baton.bench;

import dev.baton.bench.Suite.Peer;
import java.util.Optional;
import java.util.function.Function;

/**
 * A metric that should be at least {@code minimum}.
 *
 * @param measure returns empty if a library that it needs did not run
 */
record Target(
    Workload workload, String title, double minimum, Function<Results, Optional<Double>> measure) {
  static Target speed(Workload workload, Library subject, double minimum, Peer peer) {
    return new Target(
        workload,
        "Locks/s: " + subject.title + " / " + peer.title(),
        minimum,
        results -> results.getSpeedRatio(workload, subject, peer));
  }

  static Target shorterWait(Workload workload, Library subject, double minimum, Peer peer) {
    return new Target(
        workload,
        "p99 wait: " + peer.title() + " / " + subject.title,
        minimum,
        results -> results.getWaitRatio(workload, subject, peer));
  }

  static Target minShare(Workload workload, Library subject, double minimum) {
    return new Target(
        workload,
        "Least share: " + subject.title,
        minimum,
        results -> results.getMedian(workload, subject).map(Metrics::minShare));
  }
}
