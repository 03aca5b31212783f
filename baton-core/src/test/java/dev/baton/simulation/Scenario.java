package dev.baton.simulation;

import static dev.baton.simulation.EventLoop.MILLISECOND;
import static dev.baton.simulation.EventLoop.SECOND;

import java.time.Duration;
import java.util.List;

/**
 * The parameters that a seed selects for one run.
 *
 * @param longHoldProbability how often a lease is held long enough to span a session's expiry
 * @param mildFaults whether faults are so short and far apart that no lease may be lost
 * @param storeClockSteps whether the store's clock steps in both directions
 * @param hasFailovers whether the primary can be replaced, so that clients must confirm it
 * @param startsInGrace whether the store is empty at the start
 * @param configuredLease the clients' setting, which the store limits to {@link #LEASE_NANOS}
 */
record Scenario(
    int clientCount,
    int workersPerClient,
    List<String> lockNames,
    double longHoldProbability,
    int maxBatchSize,
    int maxBatchesInFlight,
    long maxLatencyNanos,
    boolean mildFaults,
    boolean storeClockSteps,
    boolean hasFailovers,
    boolean startsInGrace,
    Duration configuredLease) {

  static final long LEASE_NANOS = 10 * SECOND;
  static final long HEARTBEAT_NANOS = SECOND;
  static final long STORE_TIMEOUT_NANOS = 3 * SECOND;
  static final int SEMAPHORE_CAPACITY = 3;

  /** Every fault, including every message delay, has ended at this time. */
  static final long FAULTS_END_NANOS = 32 * SECOND;

  /** Safety needs either a store whose clock does not step, or clients whose wall clocks agree. */
  long getMaxClockSkewNanos() {
    return storeClockSteps ? SECOND / 2 : 5 * SECOND;
  }

  static Scenario generate(SimulationRandom random) {
    boolean mildFaults = random.nextChance(0.2);
    return new Scenario(
        random.nextInt(1, 4),
        random.nextInt(1, 3),
        List.of("a", "b", "c").subList(0, random.nextInt(1, 3)),
        random.pick(List.of(0.03, 0.3, 0.8)),
        random.pick(List.of(1, 2, 100)),
        random.nextInt(1, 2),
        random.nextLogUniform(MILLISECOND / 5, 40 * MILLISECOND),
        mildFaults,
        random.nextChance(0.25),
        random.nextChance(0.4),
        random.nextChance(0.05),
        Duration.ofNanos(random.nextChance(0.1) ? 2 * LEASE_NANOS : LEASE_NANOS));
  }
}
