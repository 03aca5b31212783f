package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.pollWithin;
import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.SHORT_HEARTBEAT;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static dev.baton.testkit.Timeouts.TIMING_TOLERANCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.testkit.Await;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.ProxiedConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Single messages that are lost or late. */
interface LostMessageContract extends ServerContract {
  /** The fault of the connection that loses a message. */
  enum MessageFault {
    RESET,
    PARTITION;

    void inject(ProxiedConnection connection) {
      if (this == RESET) {
        connection.reset();
      } else {
        connection.partition();
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  default void acquireSurvivesALostReply(MessageFault fault) {
    context().useShortLease();
    FaultProxy proxy = startProxy();
    Baton client = connectAndWarmUp(proxy);
    Baton observer = context().connect();
    List<Supplier<Lease>> calls =
        List.of(() -> acquireLock(client), () -> client.tryAcquire(NAME).orElseThrow());
    for (Supplier<Lease> call : calls) {
      CompletableFuture<Void> dropped = dropNextReply(proxy, fault::inject);
      Lease lease = call.get();
      assertThat(dropped).succeedsWithin(TEST_TIMEOUT);
      assertHeld(observer);
      lease.close();
      assertFree(observer);
    }
  }

  @ParameterizedTest
  @EnumSource
  default void releaseSurvivesALostReply(MessageFault fault) {
    context().useShortLease();
    FaultProxy proxy = startProxy();
    Baton client = connectAndWarmUp(proxy);
    Lease lease = acquireLock(client);
    CompletableFuture<Lease> next = enqueueWaiter(context().connect());
    CompletableFuture<Void> dropped = dropNextReply(proxy, fault::inject);
    assertThat(lease.release()).isTrue();
    assertThat(dropped).succeedsWithin(TEST_TIMEOUT);
    assertHeld(client);
    assertThat(awaitResult(next).release()).isTrue();
    assertFree(client);
  }

  @ParameterizedTest
  @EnumSource
  default void callsInFlightSurviveALostReply(MessageFault fault) {
    FaultProxy proxy = startProxy();
    Baton client = connectAndWarmUp(proxy);
    proxy.delay(Duration.ofMillis(60));
    List<CompletableFuture<Lease>> calls = new ArrayList<>();
    List<CompletableFuture<Void>> dropped = new ArrayList<>();
    for (int i = 0; i < 40; i++) {
      calls.add(client.acquireAsync("job:" + i, TEST_TIMEOUT));
      if (i == 20) {
        dropped.add(dropNextReply(proxy, fault::inject));
      }
      sleepFor(Duration.ofMillis(5));
    }
    List<Lease> leases = calls.stream().map(Await::awaitResult).toList();
    assertThat(dropped.get(0)).succeedsWithin(TEST_TIMEOUT);
    proxy.delay(Duration.ZERO);
    Baton observer = context().connect();
    for (Lease lease : leases) {
      assertThat(observer.tryAcquire(lease.name())).isEmpty();
      lease.close();
      assertThat(observer.tryAcquire(lease.name())).isPresent();
    }
  }

  @ParameterizedTest(name = "the lock was free: {0}")
  @ValueSource(booleans = {true, false})
  default void requestDeliveredAfterItsCancellationIsRejected(boolean wasFree) {
    context().useShortLease();
    FaultProxy proxy = startProxy();
    Baton client = connectAndWarmUp(proxy);
    Baton observer = context().connect();
    Lease sessionProbe = client.acquire("unrelated", TEST_TIMEOUT);
    Optional<Lease> competitor = wasFree ? Optional.empty() : Optional.of(acquireLock(observer));

    List<ProxiedConnection> oldConnections = proxy.holdRequests();
    CompletableFuture<Lease> request = client.acquireAsync(NAME, TEST_TIMEOUT);
    ProxiedConnection delayed =
        pollWithin(TEST_TIMEOUT)
            .until(
                () ->
                    oldConnections.stream()
                        .filter(connection -> server().hasUndeliveredRequest(connection, NAME))
                        .findAny(),
                Optional::isPresent)
            .orElseThrow();
    // This call completes on a new connection, so the cancellation overtakes the request.
    assertHeld(client);
    if (!request.cancel(false)) {
      awaitResult(request).close();
    }
    competitor.ifPresent(Lease::close);
    acquireLock(observer).close();

    proxy.heal();
    waitUntil(delayed::hasEnded);
    assertFree(observer);
    assertThat(sessionProbe.isValid()).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  default void waiterIsGrantedWithinAHeartbeatWithoutNotification(MessageFault fault) {
    context().useShortLease();
    FaultProxy proxy = startProxy();
    Lease held = acquireLock(context().connect());
    CompletableFuture<Lease> waiter = enqueueWaiter(connectAndWarmUp(proxy));
    List<ProxiedConnection> connections = getNotificationConnections(proxy);
    connections.forEach(ProxiedConnection::partition);
    held.close();
    connections.forEach(fault::inject);
    assertThat(waiter).succeedsWithin(SHORT_HEARTBEAT.plus(TIMING_TOLERANCE));
    assertThat(awaitResult(waiter).isValid()).isTrue();
  }

  /** Opens all of a client's connections, so that the next reply is not part of a handshake. */
  private Baton connectAndWarmUp(FaultProxy proxy) {
    Baton client = connectThrough(proxy);
    waitUntil(() ->
        getNotificationConnections(proxy).size() >= server().getNotificationConnectionCount());
    client.acquire("first call", TEST_TIMEOUT).close();
    return client;
  }

  private List<ProxiedConnection> getNotificationConnections(FaultProxy proxy) {
    return proxy.connections().stream().filter(server()::isGrantNotificationConnection).toList();
  }
}
