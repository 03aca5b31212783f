package dev.baton.simulation;

import static dev.baton.simulation.EventLoop.MILLISECOND;
import static dev.baton.simulation.EventLoop.SECOND;
import static dev.baton.simulation.Scenario.FAULTS_END_NANOS;
import static dev.baton.simulation.Scenario.LEASE_NANOS;

import dev.baton.Lease;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.BatchResult;
import dev.baton.spi.session.Command;
import java.util.ArrayList;
import java.util.List;

/**
 * Injects faults at random times, and directly after protocol steps, where the windows for a race
 * are too short for a random time to hit. To add a fault, add a constant to {@link Fault}.
 */
final class FaultInjector {
  enum Fault {
    CONNECTION_RESET,
    REFUSED_CONNECTIONS,
    LOST_REQUESTS,
    LOST_RESPONSES,
    STALLED_CONNECTION,
    DELAYED_REQUESTS,
    DELAYED_RESPONSES,
    /** Requests and responses are delayed, for independent durations. */
    PARTITION,
    CLIENT_PAUSE,
    STORE_PAUSE,
    /** The store loses its data, and keeps its connections. */
    STORE_FLUSH,
    /** The store loses its data, and refuses connections for a time. */
    STORE_RESTART,
    /** The store's state is replaced with a backup that lacks a batch of every client. */
    STORE_ROLLBACK,
    STORE_CLOCK_STEP,
    /** A new primary takes over. The old one keeps serving clients that do not learn of it. */
    FAILOVER,
    /** A client is partitioned, and is the first to learn of a failover when the partition ends. */
    FAILOVER_AFTER_PARTITION,
    RETURN_TO_FORMER_PRIMARY,
    CLIENT_START,
    CLIENT_CRASH,
    CLIENT_CLOSE,
    BROKEN_LOCK;

    boolean isPossibleIn(Scenario scenario) {
      return switch (this) {
        case CLIENT_START, CLIENT_CRASH, CLIENT_CLOSE, BROKEN_LOCK -> !scenario.mildFaults();
        // A rollback is undetectable for a client that has lost no batch, such as a new one.
        case STORE_ROLLBACK -> scenario.mildFaults();
        case STORE_CLOCK_STEP -> scenario.storeClockSteps();
        case FAILOVER -> scenario.hasFailovers();
        case FAILOVER_AFTER_PARTITION, RETURN_TO_FORMER_PRIMARY ->
            scenario.hasFailovers() && !scenario.mildFaults();
        default -> true;
      };
    }
  }

  private static final long MAX_MILD_DURATION_NANOS = 3 * SECOND;
  private static final long MILD_INTERVAL_NANOS = 8 * SECOND;

  /** A heartbeat interval, and a round trip of up to 80 ms for each command of a recovery. */
  private static final long MAX_RECOVERY_NANOS = 3 * SECOND;

  private static final int MAX_FAULT_COUNT = 16;

  private final Simulation simulation;
  private final SimulationRandom random;
  private final EventLoop loop;
  private final boolean mild;
  private final List<Fault> enabledFaults = new ArrayList<>();
  private final double messageFaultProbability;
  private int faultCount;
  private SimulatedStore.State backup;

  FaultInjector(Simulation simulation) {
    this.simulation = simulation;
    this.random = simulation.random;
    this.loop = simulation.loop;
    this.mild = simulation.scenario.mildFaults();
    // A random subset makes long sequences of related faults more likely than the full set does.
    while (enabledFaults.isEmpty()) {
      for (Fault fault : Fault.values()) {
        if (fault.isPossibleIn(simulation.scenario) && random.nextChance(0.5)) {
          enabledFaults.add(fault);
        }
      }
    }
    messageFaultProbability = random.pick(List.of(0.0, 0.03, 0.3));
  }

  void scheduleFault() {
    if (enabledFaults.contains(Fault.STORE_ROLLBACK)) {
      loop.schedule(
          random.nextLong(0, MILD_INTERVAL_NANOS - 2 * SECOND),
          () -> backup = simulation.primary.createBackup());
    }
    long delayNanos =
        mild
            ? MILD_INTERVAL_NANOS
            : random.nextChance(0.3)
                ? random.nextLogUniform(MILLISECOND, SECOND)
                : random.nextLong(0, 10 * SECOND);
    loop.schedule(
        delayNanos,
        () -> {
          if (isActive()) {
            scheduleFault();
            injectFault(random.pick(simulation.clients).link);
          }
        });
  }

  /** Called before the response is sent. */
  void onBatchExecuted(NetworkLink link, Batch batch, BatchResult result) {
    if (result instanceof BatchResult.EpochChanged) {
      // Delays the join until late in the grace period.
      maybeInjectFault(link, 0.3, Fault.CLIENT_PAUSE);
    } else if (result instanceof BatchResult.Joined && faultCount > 0) {
      // Delays the reclaims or the admission that follow the join.
      maybeInjectFault(link, 0.2, Fault.STORE_FLUSH);
      maybeInjectFault(link, batch.holdsLocks() ? 0.4 : 0.15, Fault.DELAYED_REQUESTS);
    } else if (batch.commands().stream().anyMatch(FaultInjector::isTry)) {
      // Leaves the result of the try unknown.
      maybeInjectFault(link, 0.05, Fault.REFUSED_CONNECTIONS);
    } else {
      maybeInjectFault(link, 0.01, Fault.PARTITION);
    }
  }

  /** Called while a grant message is delayed, so that the grant can be obsolete when it arrives. */
  void onGrantMessageDelayed(NetworkLink link) {
    loop.schedule(0, () -> maybeInjectFault(link, 0.4, Fault.STORE_FLUSH));
  }

  boolean shouldRepeatMessage() {
    return isActive() && random.nextChance(messageFaultProbability / 3);
  }

  boolean shouldDropGrantMessage() {
    return isActive() && random.nextChance(messageFaultProbability);
  }

  boolean shouldDelayGrantMessage() {
    return isActive() && random.nextChance(messageFaultProbability);
  }

  long nextMessageDelayNanos() {
    return Math.min(nextDurationNanos(), FAULTS_END_NANOS - loop.getNowNanos());
  }

  private static boolean isTry(Command command) {
    return command instanceof Command.Acquire acquire && !acquire.request().queues();
  }

  /** Half of the injected faults are {@code preferred}, and the others are random. */
  private void maybeInjectFault(NetworkLink link, double probability, Fault preferred) {
    if (!mild && random.nextChance(probability)) {
      injectFault(link, random.nextChance(0.5) ? preferred : random.pick(enabledFaults));
    }
  }

  private boolean isActive() {
    return loop.getNowNanos() < FAULTS_END_NANOS;
  }

  /** Prefers durations near the lease, at which the client's and the store's expiry race. */
  private long nextDurationNanos() {
    if (mild || random.nextChance(0.5)) {
      return random.nextChance(0.3)
          ? random.nextLogUniform(MILLISECOND, SECOND)
          : random.nextLong(SECOND, MAX_MILD_DURATION_NANOS);
    }
    return random.nextChance(0.5)
        ? random.nextLong(LEASE_NANOS - 3 * SECOND, LEASE_NANOS + SECOND)
        : random.nextLong(SECOND, 2 * LEASE_NANOS);
  }

  private void injectFault(NetworkLink link) {
    injectFault(link, random.pick(enabledFaults));
  }

  private void injectFault(NetworkLink link, Fault fault) {
    if (!isActive() || ++faultCount > MAX_FAULT_COUNT) {
      return;
    }
    long endNanos = loop.getNowNanos() + nextMessageDelayNanos();
    SimulatedClient client = simulation.findClient(link.process.name);
    loop.log(() -> "FAULT " + fault + " at " + client + " until " + endNanos / 1e9);
    if (!mild && random.nextChance(0.4)) {
      // Interrupts the recovery from this fault.
      long offsetNanos = random.nextLong(-2, 2) * simulation.scenario.maxLatencyNanos();
      loop.scheduleAt(endNanos + offsetNanos, () -> injectFault(link));
    }
    switch (fault) {
      case CONNECTION_RESET -> link.resetConnection();
      case REFUSED_CONNECTIONS -> link.refuseConnectionsUntil(endNanos);
      case LOST_REQUESTS -> link.dropMessages(true, false);
      case LOST_RESPONSES -> link.dropMessages(false, true);
      case STALLED_CONNECTION -> link.stallConnectionUntil(endNanos);
      case DELAYED_REQUESTS -> link.blockRequestsUntil(endNanos);
      case DELAYED_RESPONSES -> link.blockResponsesUntil(endNanos);
      case PARTITION -> {
        link.blockRequestsUntil(endNanos);
        link.blockResponsesUntil(loop.getNowNanos() + nextMessageDelayNanos());
      }
      case CLIENT_PAUSE -> link.process.pauseUntil(endNanos);
      case STORE_PAUSE ->
          simulation.clients.forEach(each -> each.link.blockRequestsUntil(endNanos));
      case STORE_FLUSH -> {
        loseData();
        if (mild && simulation.clients.size() > 1 && !simulation.scenario.startsInGrace()) {
          loop.schedule(MAX_RECOVERY_NANOS, simulation.checker::checkRecoveryHasEnded);
        }
      }
      case STORE_RESTART -> {
        loseData();
        simulation.clients.forEach(each -> each.link.refuseConnectionsUntil(endNanos));
      }
      case STORE_ROLLBACK -> simulation.primary.restoreBackup(backup);
      case STORE_CLOCK_STEP -> stepClock();
      case FAILOVER -> failOver(client, endNanos);
      case FAILOVER_AFTER_PARTITION -> failOverAfterPartition(client);
      case RETURN_TO_FORMER_PRIMARY -> link.process.execute(client.driver::routeToFormerPrimary);
      case CLIENT_START -> simulation.startClient();
      case CLIENT_CRASH -> replaceClient(client, endNanos, client.process::crash);
      case CLIENT_CLOSE ->
          client.process.execute(() -> {
            if (!loop.isInBlockingCall()) {
              replaceClient(client, endNanos, client::close);
            }
          });
      case BROKEN_LOCK ->
          client.process.execute(() -> {
            List<Lease> leases = simulation.checker.getOpenLeases();
            if (!leases.isEmpty() && client.isActive()) {
              client.breakLock(random.pick(leases));
            }
          });
    }
  }

  private void loseData() {
    simulation.primary.loseData();
    if (simulation.scenario.storeClockSteps()) {
      stepClock();
    }
  }

  private void stepClock() {
    simulation.primary.clock.step(random.pick(List.of(-60L, -5L, 5L, 60L)) * SECOND);
  }

  /** Some clients remain with the old primary until {@code endNanos}, and may be joined there. */
  private void failOver(SimulatedClient target, long endNanos) {
    for (SimulatedClient client : simulation.clients) {
      if (client == target || random.nextChance(0.3)) {
        client.link.blockDiscoveryUntil(endNanos);
      }
    }
    simulation.replacePrimary();
    if (!mild && random.nextChance(0.5)) {
      NetworkLink link = random.pick(simulation.clients).link;
      loop.schedule(
          random.nextLong(SECOND, 4 * SECOND),
          () -> injectFault(link, Fault.RETURN_TO_FORMER_PRIMARY));
    }
  }

  /** The old primary's timeouts for {@code target} then pass while it is alive on the new one. */
  private void failOverAfterPartition(SimulatedClient target) {
    long failoverNanos = loop.getNowNanos() + random.nextLong(3 * SECOND, 7 * SECOND);
    if (failoverNanos + LEASE_NANOS > FAULTS_END_NANOS) {
      return;
    }
    target.link.blockRequestsUntil(failoverNanos);
    target.link.refuseConnectionsUntil(failoverNanos + 200 * MILLISECOND);
    if (random.nextChance(0.5)) {
      loseData();
    }
    loop.scheduleAt(
        failoverNanos,
        () -> {
          simulation.clients.stream()
              .filter(client -> client != target)
              .forEach(client -> client.link.blockDiscoveryUntil(failoverNanos + LEASE_NANOS));
          simulation.replacePrimary();
        });
  }

  private void replaceClient(SimulatedClient client, long restartAtNanos, Runnable stop) {
    if (client.isActive()) {
      loop.scheduleAt(restartAtNanos, simulation::startClient);
      stop.run();
    }
  }
}
