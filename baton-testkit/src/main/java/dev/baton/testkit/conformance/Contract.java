package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Await.pollWithin;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static dev.baton.testkit.Timeouts.TIMING_TOLERANCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Holder;
import dev.baton.JobRun.Outcome;
import dev.baton.Lease;
import dev.baton.LockState;
import dev.baton.Locker;
import dev.baton.Tick;
import dev.baton.testkit.Await;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** One topic of the conformance suite, and the helpers that all topics share. */
interface Contract {
  String NAME = "stock:42";
  String JOB = "report";

  TestContext context();

  /** Returns 0 for an in-process store, whose size the heap measurement covers. */
  default long countStoredEntries() {
    return 0;
  }

  /** Requests the held lock {@link #NAME}, and returns once the store has queued the request. */
  default CompletableFuture<Lease> enqueueWaiter(Baton client) {
    return Await.enqueueWaiter(client, NAME);
  }

  /** Like {@link #enqueueWaiter(Baton)} in any mode, for a client that is not queued yet. */
  default CompletableFuture<Lease> enqueueWaiter(Locker locker, Baton observer) {
    int initialWaiterCount = countWaiters(observer, NAME);
    CompletableFuture<Lease> waiter = locker.acquireAsync(TEST_TIMEOUT.multipliedBy(2));
    waitUntil(() -> countWaiters(observer, NAME) > initialWaiterCount);
    return waiter;
  }

  default Lease acquireLock(Baton client) {
    return client.acquire(NAME, TEST_TIMEOUT);
  }

  default void assertHeld(Baton observer) {
    assertThat(observer.tryAcquire(NAME)).as("tryAcquire of a held lock").isEmpty();
  }

  default void assertFree(Baton observer) {
    Optional<Lease> lease = observer.tryAcquire(NAME);
    assertThat(lease).as("tryAcquire of a free lock").isPresent();
    lease.orElseThrow().close();
  }

  /**
   * Asserts that the store still queues the waiters, each of which belongs to a different client.
   * The store shows a wrong grant at once, even if its client has not polled for it yet.
   */
  default void assertWaiting(Baton observer, CompletableFuture<?>... waiters) {
    assertHoldsFor(
        SHORT_WAIT.dividedBy(2),
        () -> {
          assertThat(countWaiters(observer, NAME))
              .as("waiters in the store")
              .isGreaterThanOrEqualTo(waiters.length);
          assertThat(waiters).noneMatch(CompletableFuture::isDone);
        });
  }

  /** Asserts that {@code elapsed} is from {@code min} to {@code max} plus the timing tolerance. */
  default void assertLatency(Duration min, Duration max, Duration elapsed) {
    assertThat(elapsed).isBetween(min, max.plus(TIMING_TOLERANCE));
  }

  /** Waits until the store has exactly the locks in {@code names}, and no waiters. */
  default void awaitOnlyLocksInUse(Baton observer, String... names) {
    // The timeout is less than the default lease, so that expiry cannot remove the locks.
    pollWithin(TIMING_TOLERANCE.multipliedBy(3))
        .untilAsserted(() ->
            assertThat(observer.list(""))
                .allMatch(lock -> lock.waiters() == 0)
                .extracting(LockState::name)
                .containsExactly(names));
  }

  default List<Holder> getHolders(Baton observer, String name) {
    return getLockState(observer, name).holders();
  }

  default int countWaiters(Baton observer, String name) {
    return getLockState(observer, name).waiters();
  }

  private static LockState getLockState(Baton observer, String name) {
    return observer.list(name).stream()
        .filter(lock -> lock.name().equals(name))
        .findAny()
        .orElse(new LockState(name, List.of(), 0));
  }

  /** Breaks the first holder's lock with the token that {@code list} returns. */
  default void breakHolder(Baton admin, String name) {
    assertThat(admin.breakLock(name, getHolders(admin, name).get(0).token()))
        .as("breakLock")
        .isTrue();
  }

  default boolean supportsSemaphores() {
    return context().getSemaphoreRejectionMessage().isEmpty();
  }

  static Tick createHourlyTick(Instant scheduled) {
    return Tick.at(scheduled, scheduled.plus(Duration.ofHours(1)));
  }

  default Outcome getLastOutcome(Baton observer) {
    return observer.lastRun(JOB).orElseThrow().outcome();
  }

  /** Returns a counter of the {@code onLost} calls of {@code lease}. */
  default AtomicInteger countLosses(Lease lease) {
    AtomicInteger losses = new AtomicInteger();
    lease.onLost(losses::incrementAndGet);
    return losses;
  }
}
