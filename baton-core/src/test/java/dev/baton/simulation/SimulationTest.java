package dev.baton.simulation;

import static dev.baton.simulation.EventLoop.SECOND;
import static dev.baton.simulation.Scenario.FAULTS_END_NANOS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/**
 * Runs {@code -Dsimulation.seeds} seeds (10,000), from {@code -Dsimulation.firstSeed} (0). A
 * failure names its seed, and shows the end of its event log.
 */
class SimulationTest {
  private static final int SHOWN_TRACE_LINE_COUNT = Integer.getInteger("simulation.traceLines", 60);

  @Test
  void promisesHoldForEverySeed() {
    long firstSeed = Long.getLong("simulation.firstSeed", 0);
    long seedCount = Long.getLong("simulation.seeds", 10_000);
    AtomicLong leaseCount = new AtomicLong();
    AtomicLong lostLeaseCount = new AtomicLong();

    LongStream.range(firstSeed, firstSeed + seedCount)
        .parallel()
        .filter(seed -> {
          Simulation simulation = new Simulation(seed, null);
          boolean failed = simulation.runCatching() != null;
          leaseCount.addAndGet(simulation.checker.getLeaseCount());
          lostLeaseCount.addAndGet(simulation.checker.getLostLeaseCount());
          return failed;
        })
        .findAny()
        .ifPresent(seed -> {
          throw replayFailure(seed, trace -> new Simulation(seed, trace));
        });

    System.out.printf("%d seeds: %s leases, %s lost%n", seedCount, leaseCount, lostLeaseCount);
    if (seedCount >= 1000) {
      assertThat(leaseCount.get()).as("leases granted").isGreaterThan(5 * seedCount);
      assertThat(lostLeaseCount.get()).as("leases lost").isGreaterThan(seedCount / 10);
    }
  }

  @Test
  void seedDeterminesEveryEvent() {
    Set<List<String>> traces = new HashSet<>();
    for (long seed = 0; seed < 30; seed++) {
      List<String> trace = recordTrace(seed);
      assertThat(recordTrace(seed)).as("seed %d", seed).isEqualTo(trace);
      traces.add(trace);
    }
    assertThat(traces).hasSize(30);
  }

  @Test
  void failureNamesItsSeedAndReplaysExactly() {
    long seed =
        LongStream.range(0, 100)
            .filter(candidate -> newFaultySimulation(candidate, null).runCatching() != null)
            .findFirst()
            .orElseThrow();
    Throwable original = newFaultySimulation(seed, null).runCatching();

    AssertionError report = replayFailure(seed, trace -> newFaultySimulation(seed, trace));

    assertThat(original).isInstanceOf(Violation.class);
    assertThat(report)
        .hasMessageContainingAll("-Dsimulation.firstSeed=" + seed + " ", "store executes");
    assertThat(report.getCause()).hasMessage(original.getMessage());
  }

  /** A store that loses its data and skips the grace period breaks the promises. */
  private static Simulation newFaultySimulation(long seed, List<String> trace) {
    Simulation simulation = new Simulation(seed, trace);
    for (long atNanos = 0; atNanos < FAULTS_END_NANOS; atNanos += SECOND) {
      simulation.loop.scheduleAt(atNanos, () -> simulation.primary.initialize());
    }
    return simulation;
  }

  private static List<String> recordTrace(long seed) {
    List<String> trace = new ArrayList<>();
    var _ = new Simulation(seed, trace).runCatching();
    return trace;
  }

  private static AssertionError replayFailure(
      long seed, Function<List<String>, Simulation> newSimulation) {
    List<String> trace = new ArrayList<>();
    Throwable failure = newSimulation.apply(trace).runCatching();
    List<String> lastLines =
        trace.subList(Math.max(0, trace.size() - SHOWN_TRACE_LINE_COUNT), trace.size());
    return new AssertionError(
        "Seed %d failed: %s%nReplay it with -Dsimulation.firstSeed=%d -Dsimulation.seeds=1%n%s"
            .formatted(
                seed,
                failure instanceof Violation ? failure.getMessage() : failure,
                seed,
                String.join("\n", lastLines)),
        failure);
  }
}
