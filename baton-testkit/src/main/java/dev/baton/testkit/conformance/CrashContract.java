package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.pollWithin;
import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Await.waitUntilAsserted;
import static dev.baton.testkit.Timeouts.SHORT_HEARTBEAT;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static dev.baton.testkit.Timeouts.TIMING_TOLERANCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.ProxiedConnection;
import dev.baton.testkit.conformance.ChildJvmClient.Command;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Clients whose process is killed or suspended. */
interface CrashContract extends ServerContract {
  Duration TAKEOVER_TIME = SHORT_LEASE.plus(SHORT_HEARTBEAT);

  @Test
  @Tag(StoreConformance.EXPENSIVE)
  default void lockOfKilledHolderIsGrantedToBusyClientWithHighLatency() {
    context().useShortLease();
    ChildJvmClient holder = context().register(new ChildJvmClient(server().url()));
    holder.acquire();
    FaultProxy proxy = startProxy();
    Baton busy = connectThrough(proxy);
    CompletableFuture<Lease> next = enqueueWaiter(busy);
    proxy.delay(Duration.ofMillis(4));
    holder.jvm.kill();
    pollWithin(TEST_TIMEOUT)
        .pollInterval(Duration.ofNanos(1))
        .until(() -> {
          var _ = busy.acquire("other work", TEST_TIMEOUT).closeAsync();
          return next.isDone();
        });
    assertThat(awaitResult(next).isValid()).isTrue();
  }

  @Test
  default void lockOfKilledHolderIsGrantedWithinLeasePlusHeartbeat() {
    context().useShortLease();
    ChildJvmClient holder = context().register(new ChildJvmClient(server().url()));
    long token = holder.acquire();
    Baton client = context().connect();
    assertThatThrownBy(() -> client.acquire(NAME, Duration.ZERO))
        .hasMessageContaining("process " + holder.jvm.pid());
    CompletableFuture<Lease> next = enqueueWaiter(client);
    holder.jvm.kill();
    assertThat(next).succeedsWithin(TAKEOVER_TIME.plus(TIMING_TOLERANCE));
    assertThat(awaitResult(next).token()).isGreaterThan(token);
  }

  @ParameterizedTest(name = "in a store call: {0}")
  @ValueSource(booleans = {false, true})
  @Tag(StoreConformance.EXPENSIVE)
  default void holderSuspendedPastItsLeaseIsInvalidOnResume(boolean inAStoreCall) {
    context().useShortLease();
    FaultProxy proxy = startProxy();
    ChildJvmClient suspended = context().register(new ChildJvmClient(getProxiedUrl(proxy)));
    long token = suspended.acquire();
    assertThat(suspended.execute(Command.IS_VALID)).isEqualTo("true");
    CompletableFuture<Lease> waiter = enqueueWaiter(context().connect());
    if (inAStoreCall) {
      assertThat(dropNextReply(proxy, ProxiedConnection::partition)).succeedsWithin(TEST_TIMEOUT);
    }
    suspended.jvm.suspend();
    // This delivers the delayed reply, a successful renewal, to the suspended client's socket.
    proxy.heal();
    Lease next = awaitResult(waiter);

    // The store is unreachable, so the client must detect the loss from its own clock.
    proxy.blockRequests();
    suspended.send(Command.IS_VALID);
    suspended.jvm.resume();
    assertThat(suspended.readResponse()).isEqualTo("false");
    assertHoldsFor(
        SHORT_WAIT, () -> assertThat(suspended.execute(Command.IS_VALID)).isEqualTo("false"));
    waitUntil(() -> !suspended.execute(Command.COUNT_LOSSES).equals("0"));

    proxy.heal();
    assertThat(suspended.execute(Command.RELEASE)).isEqualTo("false");
    waitUntil(() -> suspended.execute(Command.PROBE).equals("true"));
    assertHeld(context().connect());
    assertThat(next.isValid()).isTrue();
    assertThat(next.token()).isGreaterThan(token);
    assertThat(suspended.execute(Command.COUNT_LOSSES)).isEqualTo("1");
  }

  @Test
  @Tag(StoreConformance.EXPENSIVE)
  default void waiterSuspendedPastItsGrantQueuesAgain() {
    context().useShortLease();
    ChildJvmClient suspended = context().register(new ChildJvmClient(server().url()));
    Baton client = context().connect();
    Lease first = acquireLock(client);
    suspended.execute(Command.QUEUE);
    suspended.jvm.suspend();
    first.close();
    Lease second = acquireLock(client);
    suspended.send(Command.ACQUIRE);
    suspended.jvm.resume();
    assertHoldsFor(SHORT_LEASE.dividedBy(2), second::ensureValid);
    second.close();
    assertThat(Long.parseLong(suspended.readResponse())).isGreaterThan(second.token());
    assertThat(suspended.execute(Command.IS_VALID)).isEqualTo("true");
  }

  @Test
  @Tag(StoreConformance.EXPENSIVE)
  default void killedWaitersExpireTogetherAndLiveWaiterKeepsItsPosition() {
    context().useShortLease();
    Lease held = acquireLock(context().connect());
    List<ChildJvmClient> children = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      children.add(context().register(new ChildJvmClient(server().url())));
      children.get(i).execute(Command.QUEUE);
    }
    CompletableFuture<Lease> liveWaiter = enqueueWaiter(context().connect());
    assertHoldsFor(SHORT_LEASE.multipliedBy(3), () -> assertThat(liveWaiter).isNotDone());
    CompletableFuture<Lease> laterWaiter = enqueueWaiter(context().connect());

    children.forEach(waiter -> waiter.jvm.kill());
    held.close();
    assertThat(liveWaiter).succeedsWithin(TAKEOVER_TIME.plus(TIMING_TOLERANCE));
    assertThat(laterWaiter).isNotDone();
    awaitResult(liveWaiter).close();
    assertThat(awaitResult(laterWaiter).isValid()).isTrue();
  }

  @Test
  default void firstTryAcquireGetsLockOfExpiredSession() {
    context().useShortLease();
    try (ChildJvmClient holder = new ChildJvmClient(server().url())) {
      holder.acquire();
    }
    sleepFor(TAKEOVER_TIME);
    assertFree(context().connect());
  }

  @Test
  default void closedAndKilledClientsLeaveNoEntries() {
    context().useShortLease();
    assertFree(context().connect());
    long initialEntryCount = countStoredEntries();
    try (Baton client = context().connect()) {
      assertFree(client);
    }
    assertThat(countStoredEntries()).isEqualTo(initialEntryCount);
    try (ChildJvmClient holder = new ChildJvmClient(server().url())) {
      holder.acquire();
      assertThat(countStoredEntries()).isGreaterThan(initialEntryCount);
    }
    waitUntilAsserted(() -> assertThat(countStoredEntries()).isEqualTo(initialEntryCount));
  }
}
