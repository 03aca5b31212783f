package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Await.awaitFailure;
import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Await.waitUntilAsserted;
import static dev.baton.testkit.Timeouts.SHORT_HEARTBEAT;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockLostException;
import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The state that a client keeps for a lease: closed, lost, and held too long. */
interface LocalLeaseContract extends Contract {
  @Test
  default void closedLeaseIsInvalidButNotLost() {
    Lease lease = acquireLock(context().connect());
    AtomicInteger lossesRegisteredBefore = countLosses(lease);
    assertThat(awaitResult(TestThread.start(lease::release)))
        .as("released by another thread")
        .isTrue();
    AtomicInteger lossesRegisteredAfter = countLosses(lease);
    assertThat(lease.isValid()).isFalse();
    assertThatThrownBy(lease::ensureValid).isInstanceOf(LockLostException.class);
    assertHoldsFor(
        SHORT_WAIT,
        () -> assertThat(lossesRegisteredBefore.get() + lossesRegisteredAfter.get()).isZero());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  default void repeatedCloseDoesNotAffectTheNextHolder(boolean sameClient) {
    Baton client = context().connect();
    Lease first = acquireLock(client);
    first.close();
    Lease second = acquireLock(sameClient ? client : context().connect());
    first.close();
    assertThat(first.release()).isFalse();
    assertThat(first.closeAsync()).succeedsWithin(TEST_TIMEOUT);
    assertHeld(context().connect());
    assertThat(second.isValid()).isTrue();
  }

  @Test
  default void maxHoldReportsLossAndReleasesTheLock() {
    Baton other = context().connect();
    Lease lease = acquireLock(context().connect(builder -> builder.maxHold(SHORT_WAIT)));
    AtomicInteger losses = countLosses(lease);
    Lease next = acquireLock(other);
    assertThat(lease.isValid()).isFalse();
    AtomicInteger lateListener = countLosses(lease);
    waitUntil(() -> losses.get() == 1 && lateListener.get() == 1);
    assertThatThrownBy(lease::ensureValid).isInstanceOf(LockLostException.class);
    assertThatThrownBy(lease::close)
        .isInstanceOf(LockLostException.class)
        .hasMessageContainingAll(NAME, "maxHold");
    lease.close();
    assertHeld(context().connect());
    assertThat(next.isValid()).isTrue();
    assertThat(losses).hasValue(1);
  }

  @Test
  default void releaseAndCloseAsyncReportALoss() {
    Baton client = context().connect(builder -> builder.maxHold(SHORT_WAIT));
    Lease first = acquireLock(client);
    Lease second = acquireLock(client);
    waitUntil(() -> !second.isValid());
    assertThat(first.release()).isFalse();
    assertThat(awaitFailure(second.closeAsync())).isInstanceOf(LockLostException.class);
  }

  @Test
  default void unreferencedLeaseSurvivesGarbageCollectionAndThreadExit()
      throws InterruptedException {
    context().useShortLease();
    Baton client = context().connect();
    TestThread.startRunning(() -> acquireLock(client)).thread.join();
    ManagementFactory.getMemoryMXBean().gc();
    Baton observer = context().connect();
    assertHoldsFor(SHORT_HEARTBEAT.multipliedBy(3), () -> assertHeld(observer));
  }

  @Test
  default void closeWaitsForHoldersAndKeepsTheirLeasesValid() {
    context().useShortLease();
    Baton client = context().connect(builder -> builder.closeTimeout(TEST_TIMEOUT.multipliedBy(2)));
    Baton observer = context().connect();
    Lease lease = acquireLock(client);
    TestThread<Boolean> closing = TestThread.startRunning(client::close);
    waitUntilAsserted(() -> assertThatIllegalStateException().isThrownBy(client::checkStore));
    assertHoldsFor(SHORT_LEASE.plus(SHORT_HEARTBEAT), () -> assertHeld(observer));
    assertThat(closing.isDone()).isFalse();
    assertThat(lease.release()).isTrue();
    awaitResult(closing);
    assertFree(observer);
  }
}
