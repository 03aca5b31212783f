package dev.baton.bench.faults;

import static dev.baton.testkit.Await.measureDuration;
import static dev.baton.testkit.Await.sleepFor;

import dev.baton.Baton;
import dev.baton.bench.EnumNames;
import dev.baton.bench.Table;
import dev.baton.bench.clients.BatonTryLockClient;
import dev.baton.bench.clients.HeldLocks;
import dev.baton.bench.clients.IdleClients;
import dev.baton.bench.clients.RedissonLocks;
import dev.baton.bench.clients.SpringJdbcLocks;
import dev.baton.bench.faults.RecoveryClients.Result;
import dev.baton.bench.faults.RecoveryDeployment.Event;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;

/**
 * Measures the longest stall that a caller sees in each recovery. Baton and its peer use the same
 * servers at the same time, so each row is one event. All servers start together, and then run
 * their events one at a time.
 */
public final class RecoveryComparison {
  private static final int MANY_CLIENTS = 100;
  private static final int MANY_LOCKS = 100_000;
  private static final Duration WARM_UP_TIME = Duration.ofMillis(300);
  private static final Duration OBSERVATION_TIME = Duration.ofMillis(1500);
  private static final Duration MAX_STALL = Duration.ofSeconds(20);

  /** The stores that can lose data. */
  public enum Topology {
    REDIS,
    CLUSTER,
    SENTINEL,
    POSTGRESQL,
    MARIADB;

    private RecoveryDeployment deploy() {
      return switch (this) {
        case REDIS -> new RedisRecoveryDeployments.Standalone();
        case CLUSTER -> new RedisRecoveryDeployments.Cluster();
        case SENTINEL -> new RedisRecoveryDeployments.Sentinel();
        case POSTGRESQL -> SqlRecoveryDeployment.startPostgres();
        case MARIADB -> SqlRecoveryDeployment.startMariaDb();
      };
    }

    @Override
    public String toString() {
      return EnumNames.of(this);
    }
  }

  private record Setup(RecoveryDeployment servers, RecoveryClients baton, RecoveryClients peer) {
    static Setup start(Topology topology) {
      RecoveryDeployment servers = topology.deploy();
      return new Setup(
          servers,
          new RecoveryClients(servers, BatonTryLockClient::new),
          new RecoveryClients(
              servers, servers.isSql() ? SpringJdbcLocks::new : RedissonLocks::new));
    }
  }

  private final Table table =
      new Table(
          List.of(
              "Event",
              "Clients",
              "Baton: stall",
              "lost",
              "errors",
              "Peer: stall",
              "lost",
              "errors",
              "Target"));
  private boolean hasLostLease;

  private RecoveryComparison() {}

  /** Shows each row on standard error when it is complete. */
  public static RecoveryComparison run(List<Topology> topologies) throws InterruptedException {
    RecoveryComparison comparison = new RecoveryComparison();
    for (Setup setup :
        Concurrently.create(topologies.size(), index -> Setup.start(topologies.get(index)))) {
      try (RecoveryDeployment _ = setup.servers();
          RecoveryClients _ = setup.baton()) {
        comparison.compareWithPeer(setup);
        comparison.measureAtScale(setup);
      }
    }
    return comparison;
  }

  /** Returns whether Baton lost a lease in any trial. */
  public boolean hasLostLease() {
    return hasLostLease;
  }

  public String toMarkdown() {
    return table.toString();
  }

  private void compareWithPeer(Setup setup) throws InterruptedException {
    try (RecoveryClients peer = setup.peer()) {
      for (int callerCount : List.of(RecoveryClients.COUNT, 1)) {
        for (Event event : setup.servers().getEvents()) {
          TrialResult trial = runTrial(event, List.of(setup.baton(), peer), callerCount);
          Duration target =
              event.target().plus(setup.servers().isSql() ? trial.downtime() : Duration.ZERO);
          addRow(
              event,
              callerCount == 1 ? "3, of which 2 idle" : "3",
              trial.results(),
              formatTarget(trial.results().getFirst(), target));
        }
      }
    }
  }

  /** The peers recover nothing, so the number of clients and locks does not affect their stall. */
  private void measureAtScale(Setup setup) throws InterruptedException {
    String url = setup.servers().url();
    if (setup.servers().getEvents().stream().noneMatch(Event::isScaled)) {
      return;
    }
    try (var _ = new IdleClients(url, MANY_CLIENTS - RecoveryClients.COUNT)) {
      runScaledEvents(setup, Integer.toString(MANY_CLIENTS), () -> 0);
    }
    // The servers are discarded next, so the locks are not released.
    try (Baton holder = Baton.builder().url(url).closeTimeout(Duration.ZERO).connect()) {
      HeldLocks locks = HeldLocks.acquireAll(holder, "held:", MANY_LOCKS);
      runScaledEvents(
          setup, "4, with " + Table.formatCount(MANY_LOCKS) + " locks", locks::countLost);
    }
  }

  private void runScaledEvents(Setup setup, String clients, IntSupplier otherLostLeaseCount)
      throws InterruptedException {
    for (Event event : setup.servers().getEvents()) {
      if (event.isScaled()) {
        TrialResult trial = runTrial(event, List.of(setup.baton()), RecoveryClients.COUNT);
        Result result = trial.results().getFirst();
        int lostCount = result.lostLeaseCount() + otherLostLeaseCount.getAsInt();
        addRow(
            event,
            clients,
            List.of(new Result(result.stall(), lostCount, result.errorCount())),
            setup.servers().isSql() ? "none; downtime " + formatSeconds(trial.downtime()) : "none");
      }
    }
  }

  private record TrialResult(Duration downtime, List<Result> results) {}

  private static TrialResult runTrial(Event event, List<RecoveryClients> libraries, int callerCount)
      throws InterruptedException {
    libraries.forEach(RecoveryClients::acquireHeldLock);
    event.preparation().run();
    libraries.forEach(clients -> clients.startCallers(callerCount));
    sleepFor(WARM_UP_TIME);
    Duration downtime = measureDuration(event.injection());
    long deadlineNanos = System.nanoTime() + MAX_STALL.toNanos();
    sleepFor(OBSERVATION_TIME);
    long observedUntilNanos = System.nanoTime();
    while (System.nanoTime() - deadlineNanos < 0
        && !libraries.stream()
            .allMatch(clients -> clients.haveCallersSucceededSince(observedUntilNanos))) {
      Thread.sleep(10);
    }
    List<Duration> stalls = libraries.stream().map(RecoveryClients::stopCallers).toList();
    List<Result> results = new ArrayList<>();
    for (int index = 0; index < libraries.size(); index++) {
      results.add(libraries.get(index).finishTrial(stalls.get(index)));
    }
    return new TrialResult(downtime, results);
  }

  private void addRow(Event event, String clients, List<Result> results, String target) {
    hasLostLease |= results.getFirst().lostLeaseCount() > 0;
    List<String> row = new ArrayList<>(List.of(event.title(), clients));
    for (Result result : results) {
      row.add(formatSeconds(result.stall()));
      row.add(Table.formatCount(result.lostLeaseCount()));
      row.add(Table.formatCount(result.errorCount()));
    }
    if (results.size() == 1) {
      row.addAll(List.of("not run", "", ""));
    }
    row.add(target);
    table.add(row);
    System.err.println(String.join(" | ", row));
  }

  private static String formatTarget(Result baton, Duration target) {
    return formatSeconds(target) + ": " + Table.formatResult(baton.stall().compareTo(target) <= 0);
  }

  private static String formatSeconds(Duration duration) {
    return Table.formatNumber(duration.toMillis() / 1e3, 2) + " s";
  }
}
