package dev.baton.redis;

import static dev.baton.redis.Servers.countRequests;
import static dev.baton.redis.Servers.withOption;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Await.waitUntilAsserted;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.ResourceStack;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Three independent servers, some of which fail or are unreachable for some clients. The tests run
 * one at a time, because a quorum rates its nodes by their latency.
 */
@Timeout(120)
@Execution(ExecutionMode.CONCURRENT)
class QuorumFaultTest {
  private static final String NAME = "stock";
  private static final int ACQUIRE_COUNT = 20;
  private static final Duration SLOW_ROUND_TRIP = Duration.ofMillis(400);

  enum Fault {
    DEAD,
    SUSPENDED,
    SLOW,
    RESTARTED_EMPTY
  }

  @RegisterExtension final ResourceStack resources = new ResourceStack();

  private final Clients clients = resources.register(new Clients());
  private final List<RedisServer> nodes =
      Stream.generate(RedisServer::start).map(resources::register).limit(3).toList();
  private final String url = "redis-quorum://" + Servers.joinAddresses(nodes);

  @BeforeEach
  void skipFirstGrace() {
    nodes.forEach(node -> Servers.skipFirstGrace(node.url(), List.of(node)));
  }

  @DisplayName("locking continues without one node, and tokens increase")
  @ParameterizedTest(name = "node {1} is {0}")
  @CsvSource({
    "DEAD, 0", "SUSPENDED, 0", "SLOW, 0", "RESTARTED_EMPTY, 0",
    "DEAD, 1", "SUSPENDED, 1", "SLOW, 1", "RESTARTED_EMPTY, 1"
  })
  void lockingContinuesWithOneFaultyNode(Fault fault, int nodeIndex) {
    RedisServer node = nodes.get(nodeIndex);
    ClientProxies proxies = createProxies();
    List<Baton> pair = List.of(connect(proxies), connect(proxies));
    HolderAndWaiter holderAndWaiter =
        new HolderAndWaiter(pair.get(0).acquire("kept", TEST_TIMEOUT), pair.get(1));
    List<Long> tokens = new ArrayList<>(List.of(acquireAndRelease(pair.get(1))));

    switch (fault) {
      case DEAD -> node.kill();
      case SUSPENDED -> node.suspend();
      case SLOW -> proxies.getProxy(node).delay(SLOW_ROUND_TRIP);
      case RESTARTED_EMPTY -> node.restart();
    }
    long startNanos = System.nanoTime();
    for (int round = 0; round < ACQUIRE_COUNT; round++) {
      tokens.add(acquireAndRelease(pair.get(round % 2)));
    }
    Duration elapsed = Duration.ofNanos(System.nanoTime() - startNanos);

    assertThat(elapsed)
        .as("the time for all rounds, of which only the first may wait for the node")
        .isLessThan(SLOW_ROUND_TRIP.multipliedBy(ACQUIRE_COUNT / 2));
    holderAndWaiter.assertLockIsKeptFor(SHORT_LEASE.multipliedBy(5).dividedBy(4).minus(elapsed));
    holderAndWaiter.assertReleaseGrantsWaiter();
    tokens.add(acquireAndRelease(pair.get(0)));
    assertThat(tokens).isSorted().doesNotHaveDuplicates();
  }

  @Test
  @DisplayName("a holder that loses one of its two nodes adds the third")
  void holderAddsTheThirdNode() {
    ClientProxies proxies = createProxies();
    HolderAndWaiter holderAndWaiter = holdOnTheFirstTwoNodes(proxies);

    proxies.getProxy(nodes.get(2)).heal();
    proxies.getProxy(nodes.get(0)).partition();

    holderAndWaiter.assertLockIsKeptFor(SHORT_LEASE.multipliedBy(2));
    assertThat(countRequests(nodes.get(2), NAME)).isPositive();
    holderAndWaiter.assertReleaseGrantsWaiter();
  }

  @Test
  @DisplayName("a holder that cannot add the third node loses its lease first")
  void holderLeftWithOneNodeLosesItsLeaseFirst() {
    ClientProxies proxies = createProxies();
    HolderAndWaiter holderAndWaiter = holdOnTheFirstTwoNodes(proxies);

    proxies.getProxy(nodes.get(0)).partition();

    holderAndWaiter.assertLossPrecedesGrant();
  }

  @Test
  @DisplayName("a try waits out the early recovery of all nodes, and the holder keeps its lock")
  void tryWaitsOutRecoveryOfAllNodes() {
    // The grace period is longer than the test, so the recovery must end early.
    BatonBuilder builder = Clients.builder(url).lease(Duration.ofMinutes(5));
    Lease held = clients.connect(builder).acquire(NAME, TEST_TIMEOUT);
    Baton competitor = clients.connect(builder);
    Baton sponsored = clients.connect(builder);

    for (int round = 0; round < 10; round++) {
      nodes.forEach(node -> node.call("FLUSHALL"));

      assertThat(competitor.tryAcquire(NAME)).isEmpty();
      sponsored.tryAcquire("free").orElseThrow().close();
    }
    assertThat(held.release()).isTrue();
  }

  @Test
  void tryUsesTheOtherNodesWhileOneWaitsForAMissingMember() {
    Duration lease = Duration.ofMinutes(5);
    ClientProxies proxies = createProxies();
    Baton baton = clients.connect(Clients.builder(url).lease(lease));
    Lease held =
        clients
            .connect(Clients.builder(withOption(url, proxies.createViaOption())).lease(lease))
            .acquire(NAME, TEST_TIMEOUT);
    proxies.getProxy(nodes.get(0)).partition();

    nodes.get(0).call("FLUSHALL");

    baton.tryAcquire("free").orElseThrow().close();
    assertThat(baton.tryAcquire(NAME)).isEmpty();
    clients.connect(Clients.builder(url).lease(lease)).tryAcquire("free").orElseThrow().close();
    assertThat(Servers.listFields(nodes.get(0), "grace")).isNotEmpty();
    assertThat(held.release()).isTrue();
  }

  @Test
  void staleGrantOnQueueNodeBlocksNoClient() {
    // A long lease, so that the stale grant remains until the end of the test.
    Duration lease = Duration.ofMinutes(5);
    ClientProxies proxies = createProxies();
    Baton partitioned =
        clients.connect(
            Clients.builder(url + "?grace=0&" + proxies.createViaOption()).lease(lease));
    Baton other = clients.connect(Clients.builder(url + "?grace=0").lease(lease));
    Lease held = partitioned.acquire(NAME, TEST_TIMEOUT);
    proxies.getProxy(nodes.get(0)).partition();
    held.close();

    other.tryAcquire(NAME).orElseThrow().close();
    other.acquire(NAME, Duration.ZERO).close();
    other.acquire(NAME, TEST_TIMEOUT).close();
    assertThat(countRequests(nodes.get(0), NAME)).as("the stale grant").isPositive();
  }

  @Test
  @DisplayName("clients that each reach a different majority all get the lock, one at a time")
  void clientsWithDifferentNodesDoNotDeadlock() throws Exception {
    List<Long> tokens = new CopyOnWriteArrayList<>();
    AtomicInteger holderCount = new AtomicInteger();
    List<Callable<Boolean>> workers = new ArrayList<>();
    for (RedisServer unreachableNode : nodes) {
      Baton baton = connectWithout(unreachableNode);
      workers.add(() -> {
        for (int round = 0; round < ACQUIRE_COUNT; round++) {
          try (Lease lease = baton.acquire(NAME, TEST_TIMEOUT)) {
            assertThat(holderCount.incrementAndGet()).as("holders").isOne();
            tokens.add(lease.token());
            Thread.sleep(5);
            holderCount.decrementAndGet();
          }
        }
        return true;
      });
    }

    try (ExecutorService threads = Executors.newCachedThreadPool()) {
      for (Future<Boolean> worker : threads.invokeAll(workers)) {
        worker.get();
      }
    }

    assertThat(tokens).hasSize(3 * ACQUIRE_COUNT).isSorted().doesNotHaveDuplicates();
  }

  @Test
  @DisplayName("with most nodes down, holders are notified and callers get the cause")
  void holdersAndCallersAreNotifiedWhenMajorityIsDown() {
    Lease held = connectWithout(nodes.get(0)).acquire(NAME, TEST_TIMEOUT);
    CompletableFuture<Boolean> lossNotification = new CompletableFuture<>();
    held.onLost(() -> lossNotification.complete(true));
    Baton other = connectWithout(nodes.get(1));

    nodes.get(0).kill();
    nodes.get(1).kill();

    assertNoMajority(() -> other.tryAcquire("free"));
    assertNoMajority(() -> other.acquire(NAME, SHORT_LEASE));
    assertThat(lossNotification).succeedsWithin(SHORT_LEASE);
    assertThat(held.isValid()).isFalse();
  }

  @Test
  void connectingNeedsOnlyAMajority() {
    nodes.get(0).suspend();
    assertThat(clients.connect(url).tryAcquire(NAME)).isPresent();

    nodes.get(0).kill();
    assertThat(clients.connect(url).tryAcquire("another")).isPresent();

    nodes.get(2).kill();
    assertNoMajority(() -> clients.connect(url));
  }

  @Test
  void connectRefusesOneServerUnderTwoAddresses() {
    // connect() waits only for a majority, which must now consist of the two addresses.
    nodes.get(1).kill();

    assertThatThrownBy(() -> clients.connect(createUrlWithDuplicateServer()))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("one server twice", nodes.getFirst().address());
  }

  @Test
  void backgroundConnectionGrantsNothingOnOneServerUnderTwoAddresses() {
    try (Baton baton = Clients.builder(createUrlWithDuplicateServer()).connectInBackground()) {
      // The duplicate is known once both addresses have joined.
      waitUntilAsserted(() -> assertDuplicateIsReported(baton::checkStore));

      assertDuplicateIsReported(() -> baton.tryAcquire(NAME));
      assertDuplicateIsReported(() -> baton.acquire(NAME, Duration.ofMillis(300)));
      assertDuplicateIsReported(() -> baton.on(NAME).read().tryAcquire());
      assertDuplicateIsReported(() -> baton.on(NAME).read().acquire(Duration.ofMillis(300)));
    }
  }

  private String createUrlWithDuplicateServer() {
    return "redis-quorum://%s,127.0.0.1:%d"
        .formatted(
            Servers.joinAddresses(nodes.subList(0, 2)),
            createProxies().getProxy(nodes.get(0)).port());
  }

  private static void assertDuplicateIsReported(Runnable call) {
    assertThatThrownBy(call::run)
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContaining("one server twice");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 2})
  void tokensIncreaseAfterLossOfNodeWithHighestToken(int nodeIndex) {
    RedisServer highTokenNode = nodes.get(nodeIndex);
    Baton first = connectWithout(nodes.get(1));
    Baton second = connectWithout(highTokenNode);
    long futureToken = acquireAndRelease(first) + Duration.ofDays(365).toNanos() / 1000;
    highTokenNode.call("HSET", "baton:locks", "token", Long.toString(futureToken));

    long highToken = acquireAndRelease(first);
    highTokenNode.kill();

    assertThat(highToken).isGreaterThan(futureToken);
    assertThat(acquireAndRelease(second)).isGreaterThan(highToken);
  }

  private HolderAndWaiter holdOnTheFirstTwoNodes(ClientProxies proxies) {
    Baton competitor = clients.connect(url);
    Baton holder = connect(proxies);
    proxies.getProxy(nodes.get(2)).partition();
    Lease held = holder.acquire(NAME, TEST_TIMEOUT);
    // Without the reset, the request would still arrive after the partition heals.
    proxies.getProxy(nodes.get(2)).reset();
    assertThat(nodes).map(node -> countRequests(node, NAME)).containsExactly(1L, 1L, 0L);
    HolderAndWaiter holderAndWaiter = new HolderAndWaiter(held, competitor);
    waitUntil(() -> nodes.stream().mapToLong(node -> countRequests(node, NAME)).sum() > 2);
    return holderAndWaiter;
  }

  private static long acquireAndRelease(Baton baton) {
    return baton.withLock(NAME, TEST_TIMEOUT, Lease::token);
  }

  private static void assertNoMajority(Runnable call) {
    assertThatThrownBy(call::run)
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContaining("Fewer than 2 of the quorum's 3 nodes");
  }

  private Baton connectWithout(RedisServer unreachableNode) {
    ClientProxies proxies = createProxies();
    proxies.getProxy(unreachableNode).partition();
    return connect(proxies);
  }

  private Baton connect(ClientProxies proxies) {
    return clients.connect(withOption(url, proxies.createViaOption()));
  }

  private ClientProxies createProxies() {
    return resources.register(new ClientProxies(nodes));
  }
}
