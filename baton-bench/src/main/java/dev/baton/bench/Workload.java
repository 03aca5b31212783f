package dev.baton.bench;

import dev.baton.bench.scenarios.BackgroundLocksScenario;
import dev.baton.bench.scenarios.EmptyCriticalSection;
import dev.baton.bench.scenarios.Permits;
import dev.baton.bench.scenarios.ReadsAndWrites;
import dev.baton.bench.scenarios.RunOnceScenario;
import dev.baton.bench.scenarios.Scenario;
import dev.baton.bench.scenarios.SharedCounterScenario;
import dev.baton.bench.scenarios.SkewedNames;
import dev.baton.bench.scenarios.SlowWork;
import dev.baton.bench.scenarios.Transfers;
import dev.baton.bench.scenarios.UniqueNamesScenario;
import java.util.function.Function;

/** The clients, threads and names of a run. One operation is an acquire and a release. */
@SuppressWarnings("ImmutableEnumChecker") // The factories hold no state.
enum Workload {
  SOLO(1, 1, UniqueNamesScenario::new, Distance.NEAR),
  SPREAD(1, 64, UniqueNamesScenario::new, Distance.NEAR),
  HOT(4, 16, SharedCounterScenario::underLock, Distance.NEAR),
  RELAY(8, 1, SharedCounterScenario::underLock, Distance.NEAR),
  FAR_HOT(4, 16, SharedCounterScenario::underLock, Distance.FAR),
  FAR_SPREAD(1, 64, UniqueNamesScenario::new, Distance.FAR),
  READ_90(4, 16, name -> new ReadsAndWrites(name, 90), Distance.NEAR),
  READ_50(4, 16, name -> new ReadsAndWrites(name, 50), Distance.NEAR),
  SEMAPHORE(4, 16, Permits::new, Distance.NEAR),
  TRANSFER(4, 16, Transfers::new, Distance.NEAR),
  LEADER(4, 16, SharedCounterScenario::asLeader, Distance.NEAR),
  RUN_ONCE(4, 16, RunOnceScenario::new, Distance.NEAR),
  SKEWED(4, 16, SkewedNames::new, Distance.NEAR),
  CLIENTS_200(200, 1, SharedCounterScenario::underLock, Distance.NEAR),
  WAITERS_1K(4, 250, EmptyCriticalSection::new, Distance.NEAR),
  WAITERS_10K(4, 2500, EmptyCriticalSection::new, Distance.NEAR),
  HELD_10K(1, 64, name -> new BackgroundLocksScenario(name, 10_000), Distance.NEAR),
  HELD_100K(1, 64, name -> new BackgroundLocksScenario(name, 100_000), Distance.NEAR),
  LONG_NAMES(1, 64, UniqueNamesScenario::withLongNames, Distance.NEAR),
  WORK_5MS(4, 16, SlowWork::new, Distance.NEAR),
  VIRTUAL_SPREAD(SPREAD),
  VIRTUAL_HOT(HOT),
  VIRTUAL_1K(WAITERS_1K),
  VIRTUAL_10K(WAITERS_10K);

  enum Distance {
    NEAR,
    /** Behind a proxy that adds {@link Deployment#FAR_ROUND_TRIP}. */
    FAR
  }

  final int clientCount;
  final int threadsPerClient;
  final Distance distance;
  final ThreadKind threads;
  private final Function<String, Scenario> scenarioFactory;

  Workload(
      int clientCount,
      int threadsPerClient,
      Function<String, Scenario> scenarioFactory,
      Distance distance) {
    this.clientCount = clientCount;
    this.threadsPerClient = threadsPerClient;
    this.scenarioFactory = scenarioFactory;
    this.distance = distance;
    this.threads = ThreadKind.PLATFORM;
  }

  /** The same work on virtual threads. */
  Workload(Workload base) {
    this.clientCount = base.clientCount;
    this.threadsPerClient = base.threadsPerClient;
    this.scenarioFactory = base.scenarioFactory;
    this.distance = base.distance;
    this.threads = ThreadKind.VIRTUAL;
  }

  /** Creates the scenario of one run, whose lock names start with {@code name}. */
  Scenario newScenario(String name) {
    return scenarioFactory.apply(name);
  }

  @Override
  public String toString() {
    return EnumNames.of(this);
  }
}
