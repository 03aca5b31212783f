package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Await.awaitFailure;
import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Argument checks, timeouts, interrupts and ordering among the calls of one client. */
interface LocalCallContract extends Contract {
  @Test
  @SuppressWarnings("NullAway") // Callers without a null checker can pass null.
  default void invalidNamesAndWaitsAreRejected() {
    Baton client = context().connect();
    for (String name : new String[] {null, "", "x".repeat(1025), "é".repeat(513), "\uD83D"}) {
      assertRejected(client, name, SHORT_WAIT, "name");
      assertThatIllegalArgumentException().isThrownBy(() -> client.tryAcquire(name));
      assertThatIllegalArgumentException().isThrownBy(() -> client.lock(name));
    }
    assertRejected(client, NAME, Duration.ofNanos(-1), "wait");
    assertRejected(client, NAME, null, "wait");
    assertFree(client);
  }

  @Test
  default void closedClientRefusesCalls() {
    Baton client = context().connect();
    client.close();
    client.close();
    assertThatIllegalStateException()
        .isThrownBy(() -> acquireLock(client))
        .withMessageContaining("closed");
    assertThatIllegalStateException().isThrownBy(() -> client.tryAcquire(NAME));
    assertThatIllegalStateException().isThrownBy(() -> client.lock(NAME).lock());
  }

  @Test
  default void timeoutNamesTheThreadOfAHolderInThisClient() {
    Baton client = context().connect();
    acquireLock(client);
    assertThat(awaitFailure(TestThread.start(() -> client.acquire(NAME, SHORT_WAIT))))
        .isInstanceOf(LockTimeoutException.class)
        .hasMessageContainingAll(NAME, Thread.currentThread().getName(), "this process");
  }

  @Test
  default void timeoutReportsSelfDeadlock() {
    Baton client = context().connect();
    acquireLock(client);
    assertThatThrownBy(() -> client.acquire(NAME, SHORT_WAIT))
        .isInstanceOf(LockTimeoutException.class)
        .hasMessageContainingAll(NAME, "this very thread", "not reentrant");
  }

  @Test
  default void futureFailsAtItsTimeout() {
    acquireLock(context().connect());
    assertThat(awaitFailure(context().connect().acquireAsync(NAME, SHORT_WAIT)))
        .isInstanceOf(LockTimeoutException.class)
        .hasMessageContaining(NAME);
  }

  @Test
  default void blockedCallbackDoesNotDelayOthers() {
    Baton client = context().connect();
    CompletableFuture<Boolean> unblock = new CompletableFuture<>();
    context().register(() -> unblock.complete(true));
    AtomicInteger runningCount = new AtomicInteger();
    for (int i = 0; i < 20; i++) {
      var _ =
          client.withLockAsync(
              "job:" + i,
              TEST_TIMEOUT,
              lease -> {
                runningCount.incrementAndGet();
                return CompletableFuture.completedFuture(unblock.join());
              });
    }
    waitUntil(() -> runningCount.get() == 20);
    assertThat(awaitResult(client.acquireAsync(NAME, TEST_TIMEOUT)).isValid()).isTrue();
  }

  @Test
  default void interruptAbortsLockInterruptiblyButNotLock() {
    Lease held = acquireLock(context().connect());
    Baton client = context().connect();
    Lock lock = client.lock(NAME);
    TestThread<Boolean> interruptible =
        TestThread.start(() -> {
          lock.lockInterruptibly();
          return true;
        });
    TestThread<Boolean> uninterruptible =
        TestThread.start(() -> {
          lock.lock();
          try {
            return Thread.currentThread().isInterrupted();
          } finally {
            lock.unlock();
          }
        });
    interruptible.awaitBlocked(client).thread.interrupt();
    uninterruptible.awaitBlocked(client).thread.interrupt();
    assertThat(awaitFailure(interruptible)).isInstanceOf(InterruptedException.class);
    assertHoldsFor(SHORT_WAIT, () -> assertThat(uninterruptible.isDone()).isFalse());
    held.close();
    assertThat(awaitResult(uninterruptible)).isTrue();
  }

  @Test
  @SuppressWarnings("LockNotBeforeTry") // The order of the unlocks is what is tested.
  default void viewAllowsDowngradeButNotUpgrade() {
    Baton client = context().connect();
    Baton observer = context().connect();
    ReadWriteLock view = client.readWriteLock(NAME);
    view.readLock().lock();
    CompletableFuture<Lease> writer = enqueueWaiter(observer.on(NAME), client);
    assertThat(view.readLock().tryLock()).as("re-entry past a waiting writer").isTrue();
    assertThatIllegalStateException().isThrownBy(view.writeLock()::lock);
    assertThatIllegalStateException()
        .isThrownBy(() -> client.withLock(NAME, TEST_TIMEOUT, Lease::token));
    assertThat(awaitFailure(TestThread.startRunning(view.readLock()::unlock)))
        .isInstanceOf(IllegalMonitorStateException.class);
    view.readLock().unlock();
    assertWaiting(client, writer);
    view.readLock().unlock();
    awaitResult(writer).close();

    view.writeLock().lock();
    view.readLock().lock();
    view.writeLock().unlock();
    assertThat(observer.on(NAME).read().tryAcquire()).isEmpty();
    view.readLock().unlock();
    assertFree(observer);

    // A lease from acquire() has no owner thread, so this waits and is not an upgrade.
    client.on(NAME).read().acquire(TEST_TIMEOUT);
    assertThatThrownBy(() -> client.acquire(NAME, SHORT_WAIT))
        .isInstanceOf(LockTimeoutException.class);
  }

  private static void assertRejected(
      Baton client, String name, Duration wait, String expectedMessage) {
    List<ThrowingCallable> calls =
        List.of(
            () -> client.acquire(name, wait),
            () -> client.acquireAsync(name, wait).cancel(false),
            () -> client.withLock(name, wait, Lease::token),
            () ->
                client.withLockAsync(name, wait, CompletableFuture::completedFuture).cancel(false));
    calls.forEach(call ->
        assertThatIllegalArgumentException()
            .isThrownBy(call)
            .withMessageContaining(expectedMessage));
  }
}
