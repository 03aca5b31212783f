package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.measureDuration;
import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockTimeoutException;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Acquiring a lock, and the errors of an acquire that times out. */
interface AcquireContract extends Contract {
  @Test
  default void freeLockIsGrantedWithZeroWait() {
    Baton client = context().connect();
    try (Lease lease = client.acquire(NAME, Duration.ZERO)) {
      assertThat(lease.name()).isEqualTo(NAME);
      assertThat(lease.isValid()).isTrue();
    }
    assertThat(awaitResult(client.acquireAsync(NAME, Duration.ZERO)).isValid()).isTrue();
  }

  @Test
  default void heldLockIsRefusedToEveryClient() {
    Baton holder = context().connect();
    Lease lease = holder.tryAcquire(NAME).orElseThrow();
    Baton other = context().connect();
    for (Baton client : List.of(holder, other)) {
      assertHeld(client);
      assertThatThrownBy(() -> client.acquire(NAME, Duration.ZERO))
          .isInstanceOf(LockTimeoutException.class);
      assertThat(client.tryAcquire("another name").orElseThrow().release()).isTrue();
    }
    lease.close();
    assertFree(context().connect());
  }

  @Test
  default void waiterIsGrantedWhenTheHolderCloses() {
    Lease first = acquireLock(context().connect());
    Baton other = context().connect();
    TestThread<Lease> second =
        TestThread.start(() -> other.acquire(NAME, Duration.ofSeconds(Long.MAX_VALUE)))
            .awaitBlocked(other);
    assertHoldsFor(SHORT_WAIT, () -> assertThat(second.isDone()).isFalse());
    first.close();
    assertThat(awaitResult(second).token()).isGreaterThan(first.token());
  }

  @Test
  default void acquireTimesOutAfterItsWaitAndLeavesTheQueue() {
    Lease lease = acquireLock(context().connect());
    Baton other = context().connect();
    assertLatency(
        SHORT_WAIT,
        SHORT_WAIT,
        measureDuration(() ->
            assertThatThrownBy(() -> other.acquire(NAME, SHORT_WAIT))
                .isInstanceOf(LockTimeoutException.class)));
    lease.close();
    assertFree(context().connect());
  }

  @Test
  default void timeoutNamesTheLockTheWaitAndTheHolder() throws IOException {
    Baton other = context().connect();
    acquireLock(context().connect());
    sleepFor(Duration.ofSeconds(1));
    assertThatThrownBy(() -> other.acquire(NAME, SHORT_WAIT))
        .isInstanceOf(LockTimeoutException.class)
        .hasMessageContainingAll(
            NAME,
            InetAddress.getLocalHost().getHostName(),
            "process " + ProcessHandle.current().pid())
        .hasMessageFindingMatch("after ([2-9]\\d\\d ms|1(\\.\\d)? s)")
        .hasMessageFindingMatch("held it for [1-4](\\.\\d)? s");
  }

  @Test
  default void clientThatConnectsInTheBackgroundGrantsLocks() {
    assertThat(
            acquireLock(context().register(context().newBuilder().connectInBackground())).isValid())
        .isTrue();
    assertHeld(context().connect());
  }

  @Test
  @Tag(StoreConformance.EXPENSIVE)
  default void grantRacingWithTimeoutIsUsedOrReleased() {
    Baton holder = context().connect();
    Baton waiter = context().connect();
    Random random = new Random(8);
    for (int round = 0; round < 300; round++) {
      Lease held = acquireLock(holder);
      TestThread<Boolean> acquirer =
          TestThread.start(() -> {
            try {
              return waiter.acquire(NAME, Duration.ofMillis(3)).release();
            } catch (LockTimeoutException _) {
              return true;
            }
          });
      sleepFor(Duration.ofNanos(random.nextInt(2_000_000, 5_000_000)));
      held.close();
      assertThat(awaitResult(acquirer)).as("a lease that was granted is valid").isTrue();
      assertFree(holder);
    }
  }
}
