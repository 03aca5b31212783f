package dev.baton.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Lease;
import dev.baton.internal.engine.dispatch.CallbackExecutor;
import dev.baton.internal.engine.dispatch.Dispatcher;
import dev.baton.internal.engine.dispatch.EngineRuntime;
import dev.baton.internal.engine.queue.DefaultLease;
import dev.baton.internal.engine.queue.LockTable;
import dev.baton.internal.support.SessionCheckSource;
import dev.baton.spi.Mode;
import dev.baton.spi.Validity;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Runs callbacks and housekeeping on the test's thread. */
class LockTableTest implements CallbackExecutor {
  private static final Duration HOUR = Duration.ofHours(1);

  private final FakeStore store = new FakeStore();
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final AtomicLong nanos = new AtomicLong();
  private final Dispatcher dispatcher =
      new Dispatcher(new EngineRuntime(nanos::get, timer, this), List.of());
  private final LockTable table = new LockTable(store, dispatcher, HOUR, HOUR, HOUR);
  private final List<String> lostNames = new ArrayList<>();
  private boolean outOfMemory;

  @Override
  public void execute(Runnable task) {
    if (outOfMemory) {
      throw new OutOfMemoryError("Injected");
    }
    task.run();
  }

  @Override
  public boolean isCallbackThread() {
    return false;
  }

  @AfterEach
  void stopTimer() {
    timer.shutdownNow();
  }

  @Test
  void housekeepingChecksASessionOncePerStripeAndFindsItsExpiry() {
    int leaseCount = 5000;
    for (int index = 0; index < leaseCount; index++) {
      acquire("lock:" + index);
    }
    store.validityCheckCount.set(0);

    table.runHousekeeping();
    assertThat(store.validityCheckCount.get()).isBetween(1, 256);
    assertThat(lostNames).isEmpty();

    store.valid = false;
    table.runHousekeeping();
    assertThat(lostNames).hasSize(leaseCount).doesNotHaveDuplicates();
  }

  @Test
  void housekeepingChecksSeveralSessionsOncePerStripeAndOutlastsTheExpiryOfOne() {
    int leaseCount = 5000;
    FakeStore secondSession = new FakeStore();
    store.validityFactory = () -> new AnySessionValidity(List.of(secondSession, store));
    for (int index = 0; index < leaseCount; index++) {
      acquire("lock:" + index);
    }
    table.runHousekeeping();
    secondSession.valid = false;
    table.runHousekeeping();
    store.validityCheckCount.set(0);
    secondSession.validityCheckCount.set(0);

    table.runHousekeeping();
    assertThat(store.validityCheckCount.get()).isBetween(1, 256);
    assertThat(secondSession.validityCheckCount).hasValue(0);
    assertThat(lostNames).isEmpty();

    store.valid = false;
    table.runHousekeeping();
    assertThat(lostNames).hasSize(leaseCount).doesNotHaveDuplicates();
  }

  @Test
  void deadThreadCheckRunsOncePerThreadAndReleasesAllItsLocks() {
    AtomicInteger checkCount = new AtomicInteger();
    AtomicBoolean alive = new AtomicBoolean(true);
    ReentrantHolds holds =
        new ReentrantHolds(_ -> {
          checkCount.incrementAndGet();
          return alive.get();
        });
    for (int index = 0; index < 100; index++) {
      holds.register(acquire("lock:" + index));
    }

    holds.releaseHoldsOfDeadThreads();
    assertThat(checkCount).hasValue(1);
    assertThat(lostNames).isEmpty();

    alive.set(false);
    holds.releaseHoldsOfDeadThreads();
    holds.releaseHoldsOfDeadThreads();
    assertThat(checkCount).hasValue(2);
    assertThat(lostNames).hasSize(100);
  }

  @Test
  void threadWithoutLocksIsNotRetained() {
    List<Thread> checkedThreads = new ArrayList<>();
    ReentrantHolds holds = new ReentrantHolds(checkedThreads::add);
    holds.register(acquire("a"));
    DefaultLease.closeAll(holds.exit(List.of("a"), Mode.EXCLUSIVE));

    holds.releaseHoldsOfDeadThreads();

    assertThat(checkedThreads).isEmpty();
  }

  @Test
  void holdersAndWaitersCountAsUseButElectionsDoNot() {
    Lease leadership = table.acquireLeadership("leader").join();
    assertThat(table.acquireLeadership("leader")).isNotDone();
    assertThat(table.hasHoldersOrWaiters()).isFalse();

    CompletableFuture<Lease> waiter = acquireAsync(leadership.name());
    assertThat(table.hasHoldersOrWaiters()).isTrue();
    waiter.cancel(false);
    assertThat(table.hasHoldersOrWaiters()).isFalse();

    Lease lease = acquire("a");
    assertThat(table.hasHoldersOrWaiters()).isTrue();
    lease.close();
    assertThat(table.hasHoldersOrWaiters()).isFalse();
  }

  @Test
  void housekeepingEndsOnlyTheLeasesThatExceedMaxHold() {
    acquire("old");
    nanos.addAndGet(HOUR.toNanos() / 2);
    acquire("new");
    nanos.addAndGet(HOUR.toNanos() / 2);

    table.runHousekeeping();

    assertThat(lostNames).containsExactly("old");
  }

  @Test
  void housekeepingRedeliversALossThatRanOutOfMemory() {
    acquire("a");
    outOfMemory = true;
    store.listeners.get("a").lost("the test ended it");
    outOfMemory = false;
    assertThat(lostNames).isEmpty();

    table.runHousekeeping();
    table.runHousekeeping();

    assertThat(lostNames).containsExactly("a");
  }

  @Test
  void repeatedGrantEventDoesNotAdmitASecondHolder() {
    store.responsive = false;
    CompletableFuture<Lease> first = acquireAsync("a");
    CompletableFuture<Lease> second = acquireAsync("a");
    CompletableFuture<Lease> third = acquireAsync("a");
    store.responsive = true;
    store.flush();
    // The next request reserves a token for each of the two remaining waiters.
    first.join().close();

    store.listeners.get("a").granted(1, store);

    assertThat(third).isNotDone();
    second.join().close();
    assertThat(third.join().token()).isEqualTo(second.join().token() + 1);
  }

  @Test
  void shutdownCompletesWhenTheLastLeaseIsClosed() {
    Lease first = acquire("a");
    Lease second = acquire("b");

    CompletableFuture<?> drained = table.beginShutdown();

    first.close();
    assertThat(drained).isNotDone();
    second.close();
    assertThat(drained).isDone();
  }

  private DefaultLease acquire(String name) {
    DefaultLease lease = table.tryAcquire(name, Mode.EXCLUSIVE);
    lease.onLost(() -> lostNames.add(name));
    return lease;
  }

  private CompletableFuture<Lease> acquireAsync(String name) {
    return table.acquireAsync(name, Mode.EXCLUSIVE, dispatcher.getUnlimitedDeadline());
  }

  /** The validity of one grant, which lasts as long as any of its sessions. */
  private static final class AnySessionValidity implements Validity, SessionCheckSource {
    private record SessionCheck(Validity session) implements BooleanSupplier {
      @Override
      public boolean getAsBoolean() {
        return session.isValid();
      }
    }

    private final List<Validity> sessions;

    AnySessionValidity(List<Validity> sessions) {
      this.sessions = sessions;
    }

    @Override
    public boolean isValid() {
      return sessions.stream().anyMatch(Validity::isValid);
    }

    @Override
    public BooleanSupplier createSessionCheck() {
      return new SessionCheck(
          sessions.stream().filter(Validity::isValid).findFirst().orElse(sessions.getFirst()));
    }

    @Override
    public Duration getSafetyMargin() {
      return Duration.ZERO;
    }
  }
}
