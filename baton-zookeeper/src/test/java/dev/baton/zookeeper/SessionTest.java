package dev.baton.zookeeper;

import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.pollWithin;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static java.util.function.Predicate.not;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.ProxiedConnection;
import dev.baton.testkit.ZooKeeperEnsemble;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Execution(ExecutionMode.CONCURRENT)
class SessionTest extends AbstractZooKeeperTest {
  @ParameterizedTest(name = "the lock was free: {0}")
  @ValueSource(booleans = {true, false})
  void createWithLostResponseLeavesOneNode(boolean wasFree) {
    FaultProxy proxy = startProxy();
    Baton client = connect(createBuilderWithLongTimeouts(proxy));
    Baton other = connect(namespace.url());
    Optional<Lease> competitor = wasFree ? Optional.empty() : other.tryAcquire(NAME);
    List<String> before = listRequestNodes();

    proxy.delay(Duration.ofSeconds(1));
    CompletableFuture<Lease> request = client.acquireAsync(NAME, TEST_TIMEOUT);
    List<String> created =
        pollWithin(TEST_TIMEOUT)
            .until(this::listRequestNodes, nodes -> nodes.size() > before.size());
    proxy.reset();
    assertThat(request).as("before its reply").isNotDone();
    proxy.delay(Duration.ZERO);

    assertThat(client.tryAcquire("after the reconnect")).get().matches(Lease::release);
    assertThat(listRequestNodes()).containsExactlyInAnyOrderElementsOf(created);
    competitor.ifPresent(Lease::close);
    Lease lease = assertThat(request).succeedsWithin(TEST_TIMEOUT).actual();
    assertThat(other.list(NAME).getFirst().holders().getFirst().token()).isEqualTo(lease.token());
    lease.close();
    awaitOnlySessions(2);
  }

  @Test
  void cancelWithLostResponseKeepsOtherLocks() {
    FaultProxy proxy = startProxy();
    Baton client = connect(createBuilderWithLongTimeouts(proxy));
    Lease kept = client.acquire("kept", TEST_TIMEOUT);
    Lease competitor = connect(namespace.url()).acquire(NAME, TEST_TIMEOUT);
    CompletableFuture<Lease> cancelled = enqueueWaiter(client, NAME);

    proxy.delay(Duration.ofSeconds(1));
    cancelled.cancel(false);
    waitUntil(() -> listRequestNodes().size() == 1);
    // This fires the watch of the cancelled request.
    competitor.close();
    proxy.reset();
    proxy.delay(Duration.ZERO);

    client.acquire("after the reconnect", TEST_TIMEOUT).close();
    assertThat(kept.release()).isTrue();
  }

  @Test
  void holderAndWaiterSurviveRepeatedResets() {
    FaultProxy proxy = startProxy();
    BatonBuilder builder = Baton.builder().url(namespace.getProxiedUrl(proxy)).lease(SHORT_LEASE);
    Baton holder = connect(builder);
    Lease held = holder.acquire(NAME, TEST_TIMEOUT);
    Baton waiter = connect(builder);
    CompletableFuture<Lease> next = enqueueWaiter(waiter, NAME);
    Baton holderOfAnother = connect(builder);
    Lease another = holderOfAnother.acquire("another", TEST_TIMEOUT);
    for (int i = 0; i < 10; i++) {
      proxy.reset();
      // Each client must reconnect before the next reset, or it would see one long outage.
      for (Baton client : List.of(holder, holderOfAnother, waiter)) {
        client.acquire("probe", TEST_TIMEOUT).close();
      }
    }
    assertThat(List.of(held, another)).allMatch(Lease::isValid);
    assertThat(next).isNotDone();
    held.close();
    assertThat(next).succeedsWithin(TEST_TIMEOUT);
  }

  @Test
  void holderSurvivesReconnectWithoutHandshakeResponse() {
    FaultProxy proxy = startProxy();
    Baton holder = connect(namespace.getProxiedUrl(proxy));
    Lease held = holder.acquire(NAME, TEST_TIMEOUT);

    CompletableFuture<Void> handshake =
        proxy.dropNextReply(not(proxy.connections()::contains), ProxiedConnection::partition);
    proxy.reset();

    assertThat(handshake).succeedsWithin(TEST_TIMEOUT);
    holder.acquire("after the reconnect", TEST_TIMEOUT).close();
    assertThat(held.release()).isTrue();
  }

  @Test
  void expiredSessionLosesItsLockAndItsWaitersQueueAgain() {
    FaultProxy proxy = startProxy();
    Baton client = connect(Baton.builder().url(namespace.getProxiedUrl(proxy)).lease(SHORT_LEASE));
    Baton other = connect(namespace.url());
    Lease busy = other.acquire("busy", TEST_TIMEOUT);
    CompletableFuture<Lease> waiting = client.acquireAsync("busy", TEST_TIMEOUT);
    Lease held = client.acquire(NAME, TEST_TIMEOUT);
    CompletableFuture<Lease> next = enqueueWaiter(other, NAME);

    assertHandoverAfter(proxy::partition, held, next);
    proxy.heal();
    busy.close();

    assertThat(waiting).succeedsWithin(TEST_TIMEOUT).matches(Lease::release);
    next.join().close();
    awaitOnlySessions(2);
  }

  @Test
  void manuallyDeletedNodesInvalidateLeaseAndClientRejoins() throws Exception {
    Baton client = connect(namespace.url());
    Lease held = client.acquire(NAME, TEST_TIMEOUT);

    namespace
        .getAdminClient()
        .delete()
        .deletingChildrenIfNeeded()
        .forPath(namespace.path + "/baton");

    // The timeout is shorter than the lease, so expiry cannot be the cause.
    pollWithin(Duration.ofSeconds(5)).until(() -> !held.isValid());
    assertThat(client.acquire(NAME, TEST_TIMEOUT).token()).isGreaterThan(held.token());
  }

  @Test
  void checkStoreSucceedsUntilServerIsPartitioned() {
    FaultProxy proxy = startProxy();
    Baton client = connect(namespace.getProxiedUrl(proxy));
    assertThatCode(client::checkStore).doesNotThrowAnyException();

    proxy.partition();

    assertThatThrownBy(client::checkStore).isInstanceOf(StoreUnavailableException.class);
    proxy.heal();
  }

  @Test
  void holderAndWaiterSurviveServerRestart() {
    ZooKeeperEnsemble server = resources.register(ZooKeeperEnsemble.start(1));
    BatonBuilder builder = Baton.builder().url(server.url()).lease(TEST_TIMEOUT);
    Baton holder = connect(builder);
    Lease held = holder.acquire(NAME, TEST_TIMEOUT);
    CompletableFuture<Lease> next = enqueueWaiter(connect(builder), NAME);

    server.restart();

    holder.acquire("after the restart", TEST_TIMEOUT).close();
    assertThat(connect(builder).tryAcquire(NAME)).isEmpty();
    assertThat(next).isNotDone();
    assertThat(held.release()).isTrue();
    assertThat(next).succeedsWithin(TEST_TIMEOUT).matches(lease -> lease.token() > held.token());
  }

  @Test
  void closedClientLeavesNoNodeOfAnyKindOfLock() {
    Baton client = connect(namespace.url());
    Baton other = connect(namespace.url());
    Lease permit = client.on("pool").permits(1, 2).acquire(TEST_TIMEOUT);
    Lease held = client.acquire(NAME, TEST_TIMEOUT);
    CompletableFuture<Lease> cancelled = enqueueWaiter(other, NAME);
    CompletableFuture<Lease> pendingRequest =
        other.on("pool").permits(2, 2).acquireAsync(TEST_TIMEOUT);
    cancelled.cancel(false);

    other.close();
    permit.close();
    held.close();
    client.close();

    assertThat(pendingRequest).failsWithin(TEST_TIMEOUT);
    awaitOnlySessions(0);
  }

  private BatonBuilder createBuilderWithLongTimeouts(FaultProxy proxy) {
    return Baton.builder()
        .url(namespace.getProxiedUrl(proxy))
        .lease(TEST_TIMEOUT)
        .storeTimeout(TEST_TIMEOUT);
  }

  private List<String> listRequestNodes() {
    return namespace.listTransientNodes().stream()
        .filter(node -> node.contains(NAME + "/"))
        .toList();
  }
}
