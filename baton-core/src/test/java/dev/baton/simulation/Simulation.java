package dev.baton.simulation;

import static dev.baton.simulation.EventLoop.SECOND;
import static dev.baton.simulation.Scenario.FAULTS_END_NANOS;
import static dev.baton.simulation.Scenario.LEASE_NANOS;

import dev.baton.Lease;
import dev.baton.Snapshot;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;

/// One run of several real engines and session protocols against a simulated store, network and
/// clock. It uses one thread, and its seed determines everything.
///
/// ```text
/// Worker -> DefaultBaton -> SimulatedDriver + SessionProtocol -> NetworkLink -> SimulatedStore
///   |                                                               ^              ^
///   +-> PromiseChecker                                              +-FaultInjector-+
/// ```
///
/// Workers acquire locks while faults are injected. When the faults have ended, all their calls
/// must complete, every lock must be free, `breakLock` must work, and no state may remain.
final class Simulation {
  /** A dead session's lease or a grace period, plus a reply timeout, heartbeats and the queues. */
  private static final long RECOVERY_TIMEOUT_NANOS = LEASE_NANOS + 7 * SECOND;

  final SimulationRandom random;
  final Scenario scenario;
  final EventLoop loop;
  final FaultInjector faults;
  final PromiseChecker checker;

  /** Includes those that have crashed or closed. */
  final List<SimulatedClient> clients = new ArrayList<>();

  /** Every server that has been the primary. A former one keeps serving its connections. */
  final List<SimulatedStore> servers = new ArrayList<>();

  SimulatedStore primary;

  private final List<Worker> workers = new ArrayList<>();

  /** {@code trace} receives the event log; null disables it. */
  Simulation(long seed, List<String> trace) {
    random = new SimulationRandom(seed);
    scenario = Scenario.generate(random);
    loop = new EventLoop(trace);
    replacePrimary();
    faults = new FaultInjector(this);
    checker = new PromiseChecker(this);
    loop.setAfterEachEvent(checker::checkAfterEvent);
  }

  /** Runs the simulation, and returns its failure or null. */
  Throwable runCatching() {
    try {
      run();
      return null;
    } catch (RuntimeException | AssertionError failure) {
      return failure;
    }
  }

  /** Throws a {@link Violation} if a promise is broken. */
  void run() {
    loop.log(scenario::toString);
    if (!scenario.startsInGrace()) {
      primary.initialize();
    }
    for (int index = 0; index < scenario.clientCount(); index++) {
      startClient();
    }
    faults.scheduleFault();
    loop.runUntil(() -> false, FAULTS_END_NANOS);

    require(
        Promise.LIVENESS,
        "a worker's call has not completed",
        () -> workers.stream().allMatch(Worker::isFinished),
        RECOVERY_TIMEOUT_NANOS);
    checkLocksAreUsable();
    checker.checkAtEnd();
    checkNothingIsLeft();
  }

  /** The new primary is empty: a change of server makes a store discard its lock state anyway. */
  void replacePrimary() {
    SimulatedClock clock = new SimulatedClock(loop, random, 3600 * SECOND);
    primary = new SimulatedStore("server" + servers.size(), clock, this::publishGrant);
    servers.add(primary);
  }

  void startClient() {
    SimulatedClient client = new SimulatedClient(this, "client" + clients.size());
    clients.add(client);
    for (int index = 0; index < scenario.workersPerClient(); index++) {
      workers.add(new Worker(this, client));
      workers.getLast().scheduleCall();
    }
  }

  SimulatedClient findClient(String name) {
    return clients.get(Integer.parseInt(name.substring("client".length())));
  }

  private void publishGrant(SimulatedStore.GrantMessage message) {
    String clientName = message.sessionId().substring(0, message.sessionId().indexOf(':'));
    findClient(clientName).driver.receiveGrantMessage(message);
  }

  private void checkLocksAreUsable() {
    SimulatedClient client = random.pick(getActiveClients());
    CompletableFuture<Lease> call =
        client.baton.on(scenario.lockNames()).acquireAsync(Duration.ofDays(1));
    require(
        Promise.LIVENESS,
        "a lock cannot be acquired",
        () -> call.state() == Future.State.SUCCESS,
        FAULTS_END_NANOS + RECOVERY_TIMEOUT_NANOS - loop.getNowNanos());
    Lease lease = call.resultNow();
    CompletableFuture<Void> lost = new CompletableFuture<>();
    lease.onLost(() -> lost.complete(null));
    client.breakLock(lease.of(scenario.lockNames().getFirst()));
    require(Promise.LOSS_NOTIFICATION, "a broken lock is still held", lost::isDone, 2 * SECOND);
    var _ = lease.closeAsync();
  }

  private void checkNothingIsLeft() {
    List<SimulatedClient> activeClients = getActiveClients();
    require(
        Promise.NOTHING_LEFT_BEHIND,
        "the store has locks, or sessions of stopped clients",
        () ->
            !primary.hasLockState()
                && primary.getSessionIds().size() == activeClients.size()
                && activeClients.stream()
                    .allMatch(
                        client -> primary.getSessionIds().contains(client.driver.getSessionId())),
        RECOVERY_TIMEOUT_NANOS);
    for (SimulatedClient client : activeClients) {
      Snapshot snapshot = client.baton.snapshot();
      if (!snapshot.holders().isEmpty() || !snapshot.waiters().isEmpty()) {
        throw new Violation(Promise.NOTHING_LEFT_BEHIND, client + " has a holder or a waiter");
      }
      client.close();
    }
    require(
        Promise.NOTHING_LEFT_BEHIND,
        "a closed client still has a session",
        () -> primary.getSessionIds().isEmpty(),
        0);
  }

  private List<SimulatedClient> getActiveClients() {
    return clients.stream().filter(SimulatedClient::isActive).toList();
  }

  private void require(
      Promise promise, String failure, BooleanSupplier condition, long timeoutNanos) {
    if (!loop.runUntil(condition, timeoutNanos)) {
      throw new Violation(promise, failure + ". The store is " + primary);
    }
  }
}
