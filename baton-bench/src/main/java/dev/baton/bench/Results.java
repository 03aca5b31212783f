package dev.baton.bench;

import dev.baton.bench.Suite.Peer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/** The metrics of every round, and the ratios between their medians. */
final class Results {
  private record Row(Workload workload, Library library) {}

  private final Map<Row, List<Metrics>> rounds = new LinkedHashMap<>();
  private final Map<Workload, Long> longestScripts = new LinkedHashMap<>();

  void add(Workload workload, Library library, Metrics metrics) {
    rounds.computeIfAbsent(new Row(workload, library), row -> new ArrayList<>()).add(metrics);
  }

  void addLongestScript(Workload workload, long micros) {
    longestScripts.merge(workload, micros, Math::max);
  }

  /**
   * Returns the maximum over all rounds in microseconds: 0 if none was logged, or empty if not
   * measured.
   */
  Optional<Long> getLongestScript(Workload workload) {
    return Optional.ofNullable(longestScripts.get(workload));
  }

  List<Metrics> getRounds(Workload workload, Library library) {
    return rounds.getOrDefault(new Row(workload, library), List.of());
  }

  Optional<Metrics> getMedian(Workload workload, Library library) {
    return Optional.of(getRounds(workload, library))
        .filter(all -> !all.isEmpty())
        .map(Metrics::median);
  }

  /**
   * Returns the throughput of {@code subject} divided by that of the fastest mode of {@code peer}.
   */
  Optional<Double> getSpeedRatio(Workload workload, Library subject, Peer peer) {
    return getRatioToBestMode(workload, subject, peer, Metrics::locksPerSecond);
  }

  /** Returns the lowest p99 wait of any mode of {@code peer} divided by that of {@code subject}. */
  Optional<Double> getWaitRatio(Workload workload, Library subject, Peer peer) {
    return getRatioToBestMode(workload, subject, peer, metrics -> 1 / metrics.p99WaitMillis());
  }

  /**
   * Returns empty unless every mode of {@code peer} ran, because a missing one might be the best.
   */
  private Optional<Double> getRatioToBestMode(
      Workload workload, Library subject, Peer peer, ToDoubleFunction<Metrics> score) {
    List<Library> modes = peer.modes().stream().filter(mode -> mode.supports(workload)).toList();
    if (modes.isEmpty()) {
      return Optional.empty();
    }
    double best = 0;
    for (Library mode : modes) {
      Optional<Metrics> metrics = getMedian(workload, mode);
      if (metrics.isEmpty()) {
        return Optional.empty();
      }
      best = Math.max(best, score.applyAsDouble(metrics.get()));
    }
    double bestScore = best;
    return getMedian(workload, subject).map(metrics -> score.applyAsDouble(metrics) / bestScore);
  }
}
