package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.awaitFailure;
import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.LockLostException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.Test;

/** The lock as a {@link Lock}. */
@SuppressWarnings("LockNotBeforeTry") // The tests unlock at chosen points, or never.
interface LockViewContract extends Contract {
  @Test
  default void viewsOfOneNameShareAHoldCount() throws InterruptedException {
    Baton client = context().connect();
    Baton observer = context().connect();
    client.lock(NAME).lock();
    client.lock(NAME).lockInterruptibly();
    assertThat(client.lock(NAME).tryLock()).isTrue();
    assertThat(client.lock(NAME).tryLock(0, TimeUnit.SECONDS)).isTrue();
    for (int holdCount = 4; holdCount > 0; holdCount--) {
      assertHeld(observer);
      client.lock(NAME).unlock();
    }
    assertFree(observer);
    assertThatThrownBy(client.lock(NAME)::unlock).isInstanceOf(IllegalMonitorStateException.class);
  }

  @Test
  default void viewExcludesOtherThreadsAndClients() throws InterruptedException {
    Baton client = context().connect();
    Lock lock = client.lock(NAME);
    lock.lock();
    Lock otherClientLock = context().connect().lock(NAME);
    assertThat(awaitResult(TestThread.<Boolean>start(lock::tryLock))).isFalse();
    assertThat(otherClientLock.tryLock(SHORT_WAIT.toMillis(), TimeUnit.MILLISECONDS)).isFalse();
    assertThat(otherClientLock.tryLock(-1, TimeUnit.SECONDS)).isFalse();
    TestThread<Boolean> next =
        TestThread.start(() -> lock.tryLock(1, TimeUnit.MINUTES)).awaitBlocked(client);
    lock.unlock();
    assertThat(awaitResult(next)).isTrue();
  }

  @Test
  default void viewHasNoConditions() {
    assertThatThrownBy(context().connect().lock(NAME)::newCondition)
        .isInstanceOf(UnsupportedOperationException.class);
  }

  @Test
  default void viewReportsLostLeaseOnReentryAndUnlock() {
    Lock lock = context().connect(builder -> builder.maxHold(SHORT_WAIT)).lock(NAME);
    lock.lock();
    acquireLock(context().connect());
    assertThatThrownBy(lock::lock).isInstanceOf(LockLostException.class);
    assertThatThrownBy(lock::unlock).isInstanceOf(LockLostException.class);
    assertThat(lock.tryLock()).isFalse();
  }

  @Test
  default void lockOfADeadThreadIsReleased() {
    Lock lock = context().connect().lock(NAME);
    awaitResult(TestThread.startRunning(lock::lock));
    assertThat(acquireLock(context().connect()).isValid()).isTrue();
  }

  @Test
  default void unlockOnAnotherThreadChangesNothing() {
    Lock lock = context().connect().lock(NAME);
    Baton observer = context().connect();
    lock.lock();
    assertThat(awaitFailure(TestThread.startRunning(lock::unlock)))
        .isInstanceOf(IllegalMonitorStateException.class)
        .hasMessageContaining(NAME);
    assertHeld(observer);
    lock.unlock();
    assertFree(observer);
  }
}
