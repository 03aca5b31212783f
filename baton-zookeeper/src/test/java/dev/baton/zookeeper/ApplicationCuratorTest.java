package dev.baton.zookeeper;

import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.pollWithin;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.Tick;
import dev.baton.testkit.FaultProxy;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.imps.DefaultACLProvider;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.zookeeper.ZKUtil;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT)
class ApplicationCuratorTest extends AbstractZooKeeperTest {
  private final FaultProxy proxy = startProxy();

  @Test
  void namespaceSharesLocksWithTheSamePathInAUrl() {
    Lease held = connectTo(startCurator(createProxiedCuratorBuilder())).acquire(NAME, TEST_TIMEOUT);

    assertThat(connect(namespace.url()).tryAcquire(NAME)).isEmpty();
    assertThat(connect(namespace.url() + "/elsewhere").tryAcquire(NAME)).isPresent();
    assertThat(held.release()).isTrue();
  }

  @Test
  void everyNodeGetsAclOfProvider() throws Exception {
    CuratorFramework curator = startAuthenticatedCurator(ZooDefs.Perms.ALL);
    Baton client = connectTo(curator);
    client.acquire(NAME, TEST_TIMEOUT);
    Instant now = Instant.now();
    client.runOnce("report", Tick.at(now, now.plusSeconds(60)), lease -> {});

    ZooKeeper zk = curator.getZookeeperClient().getZooKeeper();
    List<String> nodes = ZKUtil.listSubTreeBFS(zk, namespace.path + "/baton");
    assertThat(nodes).anyMatch(node -> node.contains(NAME + "/"));
    assertThat(nodes).anyMatch(node -> node.endsWith("/job:report"));
    for (String node : nodes) {
      assertThat(zk.getACL(node, null))
          .as(node)
          .allMatch(acl -> acl.getId().getId().startsWith("app:"));
    }
    assertThatThrownBy(() -> connect(namespace.url())).hasMessageContaining("ACLs");
    assertThat(connect(namespace.url().replace("//", "//app:secret@")).tryAcquire(NAME)).isEmpty();
  }

  @Test
  void unreadableAclErrorNamesAdminPermission() {
    CuratorFramework curator = startAuthenticatedCurator(ZooDefs.Perms.ALL & ~ZooDefs.Perms.ADMIN);

    assertThatThrownBy(() -> connectTo(curator)).hasMessageContaining("ADMIN");
  }

  @Test
  void closingCuratorInvalidatesLeaseBeforeNextGrant() {
    CuratorFramework curator = startCurator(createProxiedCuratorBuilder());
    Baton client = connectTo(curator);
    Lease held = client.acquire(NAME, TEST_TIMEOUT);
    CompletableFuture<Lease> next = enqueueWaiter(connect(namespace.url()), NAME);
    // Makes the server's response to the close reach the holder after the waiter's grant.
    proxy.delay(Duration.ofMillis(400));

    assertHandoverAfter(curator::close, held, next);
    assertThatThrownBy(() -> client.tryAcquire("another"))
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContaining("has been closed");
  }

  @Test
  void closedBatonLeavesTheCuratorOpenAndNoNode() throws Exception {
    CuratorFramework curator = startCurator(createProxiedCuratorBuilder());
    Baton client = connectTo(curator);
    client.acquire(NAME, TEST_TIMEOUT).close();

    client.close();

    assertThat(namespace.listTransientNodes()).isEmpty();
    assertThat(curator.checkExists().forPath("/baton")).isNotNull();
  }

  @Test
  void lockHeldAtCloseIsReleasedAfterLease() {
    Baton client =
        connect(createBuilder(startCurator(createProxiedCuratorBuilder())).lease(SHORT_LEASE));
    Lease held = client.acquire(NAME, TEST_TIMEOUT);
    CompletableFuture<Lease> next = enqueueWaiter(connect(namespace.url()), NAME);

    assertHandoverAfter(client::close, held, next);
    next.join().close();
    awaitOnlySessions(1);
  }

  @Test
  void nodesOfExpiredLeaseAreRemovedWhileZooKeeperSessionStaysOpen() throws Exception {
    CuratorFramework curator = startCurator(createProxiedCuratorBuilder());
    long session = curator.getZookeeperClient().getZooKeeper().getSessionId();
    Lease held = connect(createBuilder(curator).lease(SHORT_LEASE)).acquire(NAME, TEST_TIMEOUT);
    CompletableFuture<Lease> next = enqueueWaiter(connect(namespace.url()), NAME);

    proxy.partition();
    waitUntil(() -> !held.isValid());
    assertThat(next).isNotDone();
    proxy.heal();

    assertThat(next).succeedsWithin(TEST_TIMEOUT).matches(Lease::release);
    awaitOnlySessions(2);
    assertThat(curator.getZookeeperClient().getZooKeeper().getSessionId()).isEqualTo(session);
  }

  @Test
  void holderKeepsLockAfterSuspendAndReconnect() throws Exception {
    CuratorFramework curator = startCurator(createProxiedCuratorBuilder());
    Baton client = connectTo(curator);
    Lease held = client.acquire(NAME, TEST_TIMEOUT);
    CompletableFuture<Lease> next = enqueueWaiter(connect(namespace.url()), NAME);
    List<ConnectionState> states = new CopyOnWriteArrayList<>();
    curator.getConnectionStateListenable().addListener((_, state) -> states.add(state));

    proxy.reset();
    waitUntil(() -> states.contains(ConnectionState.RECONNECTED));

    assertThat(states).startsWith(ConnectionState.SUSPENDED);
    client.acquire("after the suspension", TEST_TIMEOUT).close();
    assertThat(next).isNotDone();
    assertThat(held.release()).isTrue();
    assertThat(next).succeedsWithin(TEST_TIMEOUT);
  }

  @Test
  void sessionTimeoutThatIsShorterThanTheLeaseCapsIt() {
    Lease held =
        connectTo(startCurator(createProxiedCuratorBuilder().sessionTimeoutMs(3000)))
            .acquire(NAME, TEST_TIMEOUT);

    assertHandoverAfter(proxy::partition, held, enqueueWaiter(connect(namespace.url()), NAME));
  }

  @Test
  void externallyClosedSessionLosesLeaseAndIsReplaced() throws Exception {
    CuratorFramework curator = startCurator(createProxiedCuratorBuilder());
    Baton client = connect(createBuilder(curator).lease(TEST_TIMEOUT));
    Lease held = client.acquire(NAME, TEST_TIMEOUT);
    ZooKeeper zk = curator.getZookeeperClient().getZooKeeper();

    // The two clients take the session from each other, so a close can fail to reach the server.
    pollWithin(Duration.ofSeconds(15))
        .pollInterval(Duration.ofMillis(500))
        .until(() -> {
          closeSessionFromSecondClient(zk);
          return !held.isValid();
        });

    Lease again = client.acquire(NAME, TEST_TIMEOUT);
    assertThat(again.token()).isGreaterThan(held.token());
    again.close();
    awaitOnlySessions(1);
  }

  @Test
  void clientsOfOneCuratorSharePathQuotaAndSessionCanClose() throws Exception {
    CuratorFramework curator = startCurator(createProxiedCuratorBuilder());
    BatonBuilder builder = createBuilder(curator).lease(TEST_TIMEOUT).storeTimeout(TEST_TIMEOUT);
    List<Baton> clients = List.of(connect(builder), connect(builder));
    // Long names reach the limit with fewer nodes.
    String prefix = "x".repeat(100);
    List<CompletableFuture<Lease>> requests =
        IntStream.range(0, 7000)
            .mapToObj(i -> clients.get(i % 2).acquireAsync(prefix + i, TEST_TIMEOUT))
            .toList();
    waitUntil(() -> requests.stream().allMatch(CompletableFuture::isDone));

    List<String> nodes = curator.getZookeeperClient().getZooKeeper().getEphemerals();
    assertThat(nodes.stream().mapToInt(String::length).sum()).isBetween(700_000, 800_000);
    assertThatThrownBy(() -> clients.getFirst().tryAcquire(prefix + "one more"))
        .hasMessageContaining("as many locks and waiters as one ZooKeeper session can hold");
    requests.getFirst().join().close();
    requests.get(1).join().close();
    assertThat(clients.getFirst().tryAcquire(prefix + "one more")).isPresent();

    curator.close();
    assertThat(
            connect(Baton.builder().url(namespace.url()).storeTimeout(TEST_TIMEOUT))
                .tryAcquire(prefix + 2))
        .isPresent();
  }

  @Test
  void curatorThatIsMissingOrNotStartedIsRefused() {
    assertThatIllegalArgumentException().isThrownBy(() -> ZooKeeperStore.of(null));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> connectTo(createProxiedCuratorBuilder().build()))
        .withMessageContaining("must be started");
  }

  private void closeSessionFromSecondClient(ZooKeeper first) throws Exception {
    CountDownLatch connected = new CountDownLatch(1);
    try (ZooKeeper _ =
        new ZooKeeper(
            namespace.ensemble.connectString(),
            LONG_SESSION_MILLIS,
            event -> connected.countDown(),
            first.getSessionId(),
            first.getSessionPasswd())) {
      connected.await();
    }
  }

  private CuratorFrameworkFactory.Builder createProxiedCuratorBuilder() {
    return createCuratorBuilder().connectString("127.0.0.1:" + proxy.port());
  }

  private CuratorFramework startAuthenticatedCurator(int permissions) {
    return startCurator(
        createProxiedCuratorBuilder()
            .authorization("digest", "app:secret".getBytes(UTF_8))
            .aclProvider(
                new DefaultACLProvider() {
                  @Override
                  public List<ACL> getAclForPath(String path) {
                    // ZooKeeper calls contains(null), which throws on a List.of.
                    return Collections.singletonList(new ACL(permissions, ZooDefs.Ids.AUTH_IDS));
                  }
                }));
  }

  private Baton connectTo(CuratorFramework curator) {
    return connect(createBuilder(curator));
  }

  private static BatonBuilder createBuilder(CuratorFramework curator) {
    return Baton.builder().store(ZooKeeperStore.of(curator));
  }
}
