package dev.baton.simulation;

import static dev.baton.simulation.EventLoop.MILLISECOND;
import static dev.baton.simulation.EventLoop.SECOND;
import static dev.baton.simulation.Scenario.FAULTS_END_NANOS;
import static dev.baton.simulation.Scenario.SEMAPHORE_CAPACITY;

import dev.baton.Lease;
import dev.baton.Locker;
import dev.baton.StoreUnavailableException;
import dev.baton.spi.Mode;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** An application thread that acquires random locks, holds them and releases them. */
final class Worker {
  private static final Duration UNLIMITED_WAIT = Duration.ofDays(1);
  private static final List<Mode> MODES =
      List.of(
          Mode.EXCLUSIVE,
          Mode.EXCLUSIVE,
          Mode.EXCLUSIVE,
          Mode.EXCLUSIVE,
          Mode.READ,
          Mode.permits(1, SEMAPHORE_CAPACITY),
          Mode.permits(2, SEMAPHORE_CAPACITY));

  private final Simulation simulation;
  private final SimulationRandom random;
  private final EventLoop loop;
  private final SimulatedClient client;
  private boolean finished;

  Worker(Simulation simulation, SimulatedClient client) {
    this.simulation = simulation;
    this.random = simulation.random;
    this.loop = simulation.loop;
    this.client = client;
  }

  /** Schedules the next call. The worker finishes when the faults have ended. */
  void scheduleCall() {
    client.process.schedule(random.nextLogUniform(MILLISECOND, 3 * SECOND), this::startCall);
  }

  boolean isFinished() {
    return finished || client.process.hasCrashed();
  }

  @Override
  public String toString() {
    return "a worker of " + client;
  }

  private void startCall() {
    if (loop.getNowNanos() >= FAULTS_END_NANOS || !client.isActive()) {
      finished = true;
      return;
    }
    List<String> allNames = simulation.scenario.lockNames();
    List<String> names =
        random.nextChance(0.15)
            ? List.of(random.pick(allNames), random.pick(allNames))
            : List.of(random.pick(allNames));
    Mode mode = random.pick(MODES);
    Locker locker =
        switch (mode.kind()) {
          case EXCLUSIVE -> client.baton.on(names);
          case READ -> client.baton.on(names).read();
          case PERMITS -> client.baton.on(names).permits(mode.permits(), mode.capacity());
        };
    if (names.size() == 1 && !loop.isInBlockingCall() && random.nextChance(0.2)) {
      tryAcquire(locker, mode);
    } else {
      acquireAsync(locker, mode);
    }
  }

  private void tryAcquire(Locker locker, Mode mode) {
    loop.log(() -> client + " tries " + locker);
    try {
      locker.tryAcquire().ifPresentOrElse(lease -> holdLease(lease, mode), this::scheduleCall);
    } catch (StoreUnavailableException _) {
      scheduleCall();
    }
  }

  private void acquireAsync(Locker locker, Mode mode) {
    Duration wait =
        random.nextChance(0.5)
            ? UNLIMITED_WAIT
            : Duration.ofNanos(random.nextLogUniform(MILLISECOND, 10 * SECOND));
    long deadlineNanos = loop.getNowNanos() + wait.toNanos();
    loop.log(() -> client + " requests " + locker + " for " + wait);
    CompletableFuture<Lease> call = locker.acquireAsync(wait);
    if (random.nextChance(0.1)) {
      client.process.schedule(
          random.nextLogUniform(MILLISECOND / 10, 5 * SECOND), () -> call.cancel(false));
    }
    var _ =
        call.whenComplete((lease, failure) -> {
          loop.log(() -> client + " gets " + (lease == null ? failure.getClass() : lease));
          simulation.checker.checkCallResult(client, deadlineNanos, failure);
          if (lease == null) {
            scheduleCall();
          } else {
            holdLease(lease, mode);
          }
        });
  }

  private void holdLease(Lease lease, Mode mode) {
    List<PromiseChecker.ObservedLease> parts = simulation.checker.observe(client, lease, mode);
    if (simulation.scenario.mildFaults() && mode.equals(Mode.EXCLUSIVE)) {
      simulation.checker.checkRecord(client, lease);
    }
    long holdNanos =
        random.nextChance(simulation.scenario.longHoldProbability())
            ? random.nextLong(5 * SECOND, 30 * SECOND)
            : random.nextLogUniform(MILLISECOND / 10, SECOND);
    long untilFaultsEndNanos = Math.max(0, FAULTS_END_NANOS - loop.getNowNanos());
    client.process.schedule(
        Math.min(holdNanos, untilFaultsEndNanos),
        () -> {
          loop.log(() -> client + " closes " + lease);
          parts.forEach(simulation.checker::beforeClose);
          var _ = lease.closeAsync().whenComplete((_, _) -> scheduleCall());
        });
  }
}
