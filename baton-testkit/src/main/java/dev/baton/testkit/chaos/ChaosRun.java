package dev.baton.testkit.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/**
 * Lets clients contend for a few names under random faults, then checks their recorded history.
 *
 * <p>Client faults and server faults run concurrently, each in shuffled rounds, so every kind
 * occurs even if that exceeds the requested duration. The seed determines the faults and each
 * thread's choices, but not the scheduling of threads.
 */
public final class ChaosRun {
  /** The names that writers and readers contend for. */
  static final List<String> NAMES = List.of("red", "green", "blue");

  static final String POOL = "pool";
  static final String ROLE = "leader";
  static final String JOB = "report";

  /** Every lock that the clients use. */
  public static final List<String> LOCKS =
      Stream.concat(NAMES.stream(), Stream.of(POOL, ROLE, "job:" + JOB)).toList();

  private static final int CLIENTS_PER_TYPE = 2;
  private static final int MIN_GRANTS_PER_LEASE = 5;

  private final Topology topology;
  private final Duration lease;
  private final long seed;
  private final SortedMap<String, Integer> faultCounts = new ConcurrentSkipListMap<>();
  private final List<Violation> failedRepairs = new CopyOnWriteArrayList<>();
  private final List<DataLoss> dataLosses = new CopyOnWriteArrayList<>();

  public ChaosRun(Topology topology, Duration lease, long seed) {
    this.topology = topology;
    this.lease = lease;
    this.seed = seed;
  }

  /**
   * Runs once, for at least {@code duration}. The clients' event logs and the time of each fault
   * are written to {@code directory}, which must be empty.
   */
  public Report run(Duration duration, Path directory) throws IOException {
    Random seeds = new Random(seed);
    List<ChaosClient> clients = new ArrayList<>();
    List<ChaosClient.Child> children = new ArrayList<>();
    long faultsEndNanos;
    try (PrintStream faultLog = new PrintStream(directory.resolve("faults").toFile(), UTF_8)) {
      for (int i = 1; i <= CLIENTS_PER_TYPE; i++) {
        ChaosClient.Child child =
            new ChaosClient.Child(
                topology, lease, directory.resolve("child-" + i), seeds.nextLong());
        children.add(child);
        clients.add(child);
        clients.add(
            new ChaosClient.InProcess(
                topology, lease, directory.resolve("local-" + i), seeds.nextLong()));
      }
      long deadlineNanos = System.nanoTime() + duration.toNanos();
      List<Fault> clientFaults = new ClientFaults(clients, children).createFaults();
      Network network = new Network(clients.stream().map(client -> client.links).toList());
      List<Fault> serverFaults = topology.createFaults(network);
      Random clientRandom = new Random(seeds.nextLong());
      Random serverRandom = new Random(seeds.nextLong());
      ParallelTasks.awaitAll(
          List.of(
              ParallelTasks.run(() ->
                  injectFaults(clientFaults, clientRandom, 1, deadlineNanos, () -> {}, faultLog)),
              // Longer pauses, because a store may grant nothing for a lease after a fault.
              ParallelTasks.run(() ->
                  injectFaults(
                      serverFaults,
                      serverRandom,
                      4,
                      deadlineNanos,
                      topology::awaitHealthy,
                      faultLog))));
      faultsEndNanos = System.nanoTime();
      ParallelTasks.awaitAll(
          clients.stream().map(client -> ParallelTasks.run(client::finish)).toList());
    } finally {
      clients.forEach(ChaosClient::close);
    }

    List<Path> eventLogs = clients.stream().map(client -> client.eventLog).toList();
    History history = EventLog.read(eventLogs);
    HistoryChecker checker =
        new HistoryChecker(
            LOCKS,
            eventLogs.stream().map(EventLog::getClientName).toList(),
            faultsEndNanos,
            MIN_GRANTS_PER_LEASE * duration.dividedBy(lease),
            getExpectedOperations(duration),
            dataLosses);
    List<Violation> violations = new ArrayList<>(failedRepairs);
    violations.addAll(checker.check(history));
    return new Report(
        seed,
        history.holds().size(),
        history.losses(),
        history.operationCounts(),
        faultCounts,
        violations);
  }

  private Set<OperationType> getExpectedOperations(Duration duration) {
    Set<OperationType> operations = EnumSet.allOf(OperationType.class);
    operations.removeIf(operation ->
        duration.isZero()
            || (operation == OperationType.PERMITS && !topology.supportsSemaphores()));
    return operations;
  }

  private void injectFaults(
      List<Fault> faults,
      Random random,
      double maxLeasesBetween,
      long deadlineNanos,
      Runnable awaitRepair,
      PrintStream faultLog) {
    FaultRandom faultRandom = new FaultRandom(random, lease);
    List<Fault> shuffledFaults = new ArrayList<>(faults);
    for (int injectedCount = 0;
        !shuffledFaults.isEmpty()
            && failedRepairs.isEmpty()
            && (injectedCount < shuffledFaults.size() || System.nanoTime() - deadlineNanos < 0);
        injectedCount++) {
      if (injectedCount % shuffledFaults.size() == 0) {
        Collections.shuffle(shuffledFaults, random);
      }
      Fault fault = shuffledFaults.get(injectedCount % shuffledFaults.size());
      faultRandom.sleepLeases(0, maxLeasesBetween);
      long startNanos = System.nanoTime();
      faultLog.println(startNanos + "\t" + fault.kind());
      try {
        fault.injector().accept(faultRandom);
        faultCounts.merge(fault.kind(), 1, Integer::sum);
        awaitRepair.run();
      } catch (RuntimeException e) {
        e.printStackTrace(faultLog);
        failedRepairs.add(new Violation(Violation.Kind.REPAIR_FAILED, fault.kind() + ": " + e));
      }
      if (fault.mayLoseData()) {
        dataLosses.add(new DataLoss(startNanos, System.nanoTime()));
      }
    }
  }
}
