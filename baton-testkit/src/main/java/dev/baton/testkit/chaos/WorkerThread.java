package dev.baton.testkit.chaos;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.baton.Baton;
import dev.baton.Election;
import dev.baton.Lease;
import dev.baton.LockState;
import dev.baton.Locker;
import dev.baton.Tick;
import dev.baton.spi.Mode;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The random operations of one thread, each of which is recorded. */
final class WorkerThread {
  private static final int CAPACITY = 3;
  private static final int TICKS_PER_LEASE = 4;

  /** How far a node's clock may lag, so that old ticks are requested again after a fault. */
  private static final int MAX_TICK_LAG = 12;

  private final Baton baton;
  private final Duration lease;
  private final EventLog eventLog;
  private final OperationRecorder recorder;
  private final SplittableRandom random;

  WorkerThread(Baton baton, Duration lease, EventLog eventLog, SplittableRandom random) {
    this.baton = baton;
    this.lease = lease;
    this.eventLog = eventLog;
    this.recorder = new OperationRecorder(eventLog);
    this.random = random;
  }

  /** Acquires one name, or occasionally two in either order, in exclusive or read mode. */
  void acquireAnyName() {
    List<String> names =
        Stream.generate(() -> pick(ChaosRun.NAMES)).limit(random.nextInt(6) == 0 ? 2 : 1).toList();
    boolean reads = random.nextInt(3) == 0;
    OperationType singleNameOperation = reads ? OperationType.READ : OperationType.EXCLUSIVE;
    OperationType operation =
        Set.copyOf(names).size() > 1 ? OperationType.SEVERAL_NAMES : singleNameOperation;
    acquire(
        reads
            ? new LockChoice(baton.on(names).read(), operation, Mode.READ)
            : new LockChoice(baton.on(names), operation, Mode.EXCLUSIVE));
  }

  /** Acquires some permits, or occasionally their name exclusively. */
  void acquirePermits() {
    Locker pool = baton.on(ChaosRun.POOL);
    int count = pick(List.of(1, 1, 1, 2, 2, CAPACITY));
    acquire(
        random.nextInt(20) == 0
            ? new LockChoice(pool, OperationType.EXCLUSIVE, Mode.EXCLUSIVE)
            : new LockChoice(
                pool.permits(count, CAPACITY),
                OperationType.PERMITS,
                Mode.permits(count, CAPACITY)));
    sleepUpToLeases(0.05);
  }

  /** Campaigns for a random time, and then resigns whether or not it was elected. */
  void campaign() {
    AtomicBoolean isLeader = new AtomicBoolean();
    Consumer<Boolean> setLeader =
        leads -> {
          if (isLeader.getAndSet(leads) == leads) {
            eventLog.recordError(
                new IllegalStateException("The elected and revoked callbacks did not alternate"));
          }
        };
    Consumer<Lease> lead =
        term -> {
          setLeader.accept(true);
          recorder.hold(term, OperationType.TERM, Mode.EXCLUSIVE, Long.MAX_VALUE);
        };
    recorder.attempt(() -> {
      Election election = baton.elect(ChaosRun.ROLE, lead, () -> setLeader.accept(false));
      sleepUpToLeases(3);
      election.close();
    });
  }

  /** Calls {@code runOnce} for a recent tick, and occasionally breaks a random lock. */
  void runJobOrBreak() {
    recorder.attempt(this::runJob);
    if (random.nextInt(8) == 0) {
      recorder.attempt(this::breakAnyLock);
    }
    sleepUpToLeases(1.0 / TICKS_PER_LEASE);
  }

  /** Acquires each name once, unless {@code timeout} elapses first. */
  void acquireEveryName(Duration timeout) {
    long deadlineNanos = System.nanoTime() + timeout.toNanos();
    Baton.Work<Boolean, RuntimeException> recordHold =
        held -> recorder.hold(held, OperationType.EXCLUSIVE, Mode.EXCLUSIVE, 0);
    for (String name : ChaosRun.LOCKS) {
      boolean acquired = false;
      while (!acquired && System.nanoTime() - deadlineNanos < 0) {
        acquired = recorder.attempt(() -> baton.withLock(name, lease, recordHold));
      }
    }
  }

  private void runJob() {
    long period = lease.toMillis() / TICKS_PER_LEASE;
    int lag = random.nextBoolean() ? 0 : random.nextInt(MAX_TICK_LAG);
    long tick = System.currentTimeMillis() / period - lag;
    Instant scheduled = Instant.ofEpochMilli(tick * period);
    long requestedAtNanos = System.nanoTime();
    baton.runOnce(
        ChaosRun.JOB,
        Tick.at(scheduled, scheduled.plusMillis(period)),
        held -> {
          long startedAtNanos = System.nanoTime();
          // A node that was suspended before this point may start after a later tick.
          if (held.isValid()) {
            eventLog.recordJobRun(tick, requestedAtNanos, startedAtNanos);
          }
          recorder.hold(held, OperationType.JOB, Mode.EXCLUSIVE, randomHoldNanos(10));
        });
  }

  private void breakAnyLock() {
    List<LockState> held =
        baton.list("").stream().filter(lock -> !lock.holders().isEmpty()).toList();
    if (!held.isEmpty()) {
      LockState lock = pick(held);
      if (baton.breakLock(lock.name(), pick(lock.holders()).token())) {
        eventLog.recordOperation(OperationType.BREAK);
      }
    }
  }

  private void acquire(LockChoice choice) {
    Locker locker = choice.locker();
    Duration wait = lease.multipliedBy(random.nextInt(100)).dividedBy(100);
    recorder.attempt(() -> {
      switch (random.nextInt(6)) {
        case 0 -> locker.tryAcquire().ifPresent(held -> holdAndRelease(held, choice));
        case 1 -> holdAndRelease(locker.acquireAsync(wait).join(), choice);
        case 2 -> acquireAndCancel(choice, wait);
        case 3 -> acquireAndInterrupt(choice, wait);
        case 4 -> locker.withLock(wait, held -> hold(held, choice));
        default -> holdAndRelease(locker.acquire(wait), choice);
      }
    });
  }

  private void acquireAndCancel(LockChoice choice, Duration wait) {
    CompletableFuture<Lease> future = choice.locker().acquireAsync(wait);
    LockSupport.parkNanos(randomShortNanos());
    future.cancel(true);
    holdAndRelease(future.join(), choice);
  }

  /** The interrupt arrives at any point of the acquire, the hold or the release. */
  private void acquireAndInterrupt(LockChoice choice, Duration wait) {
    CompletableFuture<Void> interrupt =
        CompletableFuture.runAsync(
            Thread.currentThread()::interrupt,
            CompletableFuture.delayedExecutor(
                randomShortNanos() / 1000, MICROSECONDS, Runnable::run));
    try {
      Lease held = choice.locker().acquire(wait);
      recorder.hold(held, choice.operation(), choice.mode(), 0);
      held.close();
    } finally {
      interrupt.join();
      Thread.interrupted();
    }
  }

  private void holdAndRelease(Lease held, LockChoice choice) {
    hold(held, choice);
    switch (random.nextInt(3)) {
      case 0 -> held.close();
      case 1 -> held.release();
      default -> held.closeAsync().join();
    }
  }

  private boolean hold(Lease held, LockChoice choice) {
    return recorder.hold(held, choice.operation(), choice.mode(), randomHoldNanos(50));
  }

  /**
   * Few holds are long, but they take most of the time, so that faults occur while locks are held.
   */
  private long randomHoldNanos(int oneLongIn) {
    return random.nextInt(oneLongIn) == 0
        ? random.nextLong(3 * lease.toNanos())
        : randomShortNanos();
  }

  private long randomShortNanos() {
    return random.nextLong(OperationRecorder.POLL_INTERVAL_NANOS);
  }

  private void sleepUpToLeases(double maxLeases) {
    new FaultRandom(random, lease).sleepLeases(0, maxLeases);
  }

  private <T> T pick(List<T> choices) {
    return new FaultRandom(random, lease).pick(choices);
  }

  private record LockChoice(Locker locker, OperationType operation, Mode mode) {}
}
