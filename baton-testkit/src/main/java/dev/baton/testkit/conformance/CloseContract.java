package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.awaitFailure;
import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.measureDuration;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.SHORT_HEARTBEAT;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockLostException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Closing a client. */
interface CloseContract extends Contract {
  @Test
  default void closeFailsAndDequeuesWaiters() {
    Lease held = acquireLock(context().connect());
    Baton client = context().connect();
    CompletableFuture<Lease> async = enqueueWaiter(client);
    TestThread<Lease> blocking = TestThread.start(() -> acquireLock(client)).awaitBlocked(client);
    client.close();
    assertThat(awaitFailure(async)).isInstanceOf(IllegalStateException.class);
    assertThat(awaitFailure(blocking)).isInstanceOf(IllegalStateException.class);
    held.close();
    assertFree(context().connect());
  }

  @Test
  default void closeTimesOutAndReportsAnOpenLeaseLostWithoutReleasingIt() {
    Baton observer = context().connect();
    Baton client = context().connect(builder -> builder.closeTimeout(SHORT_WAIT));
    Lease lease = acquireLock(client);
    AtomicInteger losses = countLosses(lease);

    assertLatency(SHORT_WAIT, SHORT_WAIT, measureDuration(client::close));

    assertHeld(observer);
    assertThat(lease.isValid()).isFalse();
    waitUntil(() -> losses.get() == 1);
  }

  @Test
  default void leaseLeftOpenAtCloseExpiresWithinLeasePlusHeartbeat() {
    context().useShortLease();
    Baton observer = context().connect();
    Baton client = context().connect();
    Lease lease = acquireLock(client);
    client.close();

    assertLatency(
        Duration.ZERO,
        SHORT_LEASE.plus(SHORT_HEARTBEAT),
        measureDuration(() -> acquireLock(observer)));

    assertThatThrownBy(lease::close).isInstanceOf(LockLostException.class);
    assertHeld(context().connect());
  }
}
