package dev.baton.redis;

import static dev.baton.redis.Servers.countRequests;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.testkit.RedisCluster;
import dev.baton.testkit.RedisGroup;
import dev.baton.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.util.JedisClusterCRC16;

/**
 * Three primaries with a replica each. The tests run one at a time: a Cluster has 30 proxied bus
 * connections, and on a loaded machine several Clusters time out and reconnect without end.
 */
class ClusterFailoverTest extends FailoverContract {
  private final RedisCluster cluster = resources.register(RedisCluster.start(3, 1));

  @Override
  RedisGroup getGroup() {
    return cluster;
  }

  @Override
  List<RedisServer> getAllServers() {
    return cluster.servers();
  }

  @Override
  void isolatePrimary() {
    // Otherwise it would time out on its peers and stop serving, which Baton must not rely on.
    primary.call("CONFIG", "SET", "cluster-node-timeout", "600000");
    super.isolatePrimary();
  }

  @Test
  @DisplayName("a primary that resumes after it was replaced grants nothing valid")
  void replacedPrimaryGrantsNothingAfterResuming() {
    ClientProxies proxies = createProxies();
    Baton staleClient = connect(proxies, SHORT_LEASE);
    Baton currentClient = connect(SHORT_LEASE);
    isolatePrimary();
    primary.suspend();
    proxies.partitionAllExcept(primary);
    // The lock is free on the suspended primary, which reads this request when it resumes.
    CompletableFuture<Lease> earlyRequest =
        staleClient.acquireAsync(NAME, TEST_TIMEOUT.multipliedBy(2));
    HolderAndWaiter holderAndWaiter =
        new HolderAndWaiter(currentClient.acquire(NAME, TEST_TIMEOUT), earlyRequest);

    primary.resume();

    assertOldPrimaryAcceptsWrites();
    holderAndWaiter.assertLockIsKeptFor(SHORT_LEASE);
    assertThat(clients.connect("redis-cluster://" + primary.address()).tryAcquire(NAME))
        .as("a try by a new client that lists only the old primary")
        .isEmpty();
    assertThatThrownBy(() -> connect(proxies, SHORT_LEASE))
        .as("a new client that reaches only the old primary")
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContaining("No majority of the Cluster primaries");
    proxies.heal();
    holderAndWaiter.assertReleaseGrantsWaiter();
  }

  @Test
  @DisplayName("the holder keeps its lock when its slot moves, and the waiter queues again")
  void holderKeepsLockThroughSlotMigration() {
    assertLockIsKeptThroughMigration(Duration.ZERO);
  }

  @Test
  @DisplayName("the holder follows ASK through a move that takes longer than a lease")
  void holderFollowsAskThroughLongSlotMigration() {
    assertLockIsKeptThroughMigration(SHORT_LEASE.multipliedBy(2));

    assertThat(primary.call("INFO", "errorstats").toString()).contains("errorstat_ASK");
  }

  @Test
  @DisplayName("job records survive a recovery on the source of a slot migration")
  void jobRecordsSurviveRecoveryDuringSlotMigration() {
    Baton runner = connect(SHORT_LEASE);
    JobRecords records = new JobRecords(runner, 30);
    runner.close();
    RedisServer target =
        cluster.primaries().stream().filter(node -> !node.equals(primary)).findAny().orElseThrow();

    for (String hash : Servers.listHashes(primary)) {
      String slot = String.valueOf(JedisClusterCRC16.getSlot(hash));
      target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", getNodeId(primary));
      primary.call("CLUSTER", "SETSLOT", slot, "MIGRATING", getNodeId(target));
      primary.call("HSET", hash, "server", "the id before a restart", "lock:obsolete", "entry");
    }

    records.assertKept(connect(SHORT_LEASE));
    assertThat(Servers.findHash(primary, "obsolete")).isEmpty();
  }

  private static String getNodeId(RedisServer node) {
    return (String) node.call("CLUSTER", "MYID");
  }

  @Test
  void oneListedNodeIsEnoughToSpreadLocksOverAllPrimaries() {
    RedisServer replica = cluster.servers().get(3);
    Baton baton = clients.connect("redis-cluster://" + replica.address());
    List<String> names = IntStream.range(0, 60).mapToObj(i -> "order-" + i).toList();
    List<Lease> leases = names.stream().map(name -> baton.acquire(name, TEST_TIMEOUT)).toList();
    HolderAndWaiter holderAndWaiter = new HolderAndWaiter(leases.getFirst(), connect(SHORT_LEASE));

    replica.kill();

    holderAndWaiter.assertLockIsKeptFor(SHORT_LEASE);
    assertThat(leases).allMatch(Lease::isValid);
    assertThat(cluster.primaries())
        .hasSize(3)
        .allSatisfy(node ->
            assertThat(names)
                .filteredOn(name -> countRequests(node, name) > 0)
                .hasSizeBetween(10, 30));
    holderAndWaiter.assertReleaseGrantsWaiter();
  }

  private void assertLockIsKeptThroughMigration(Duration migrationTime) {
    HolderAndWaiter holderAndWaiter =
        new HolderAndWaiter(connect(SHORT_LEASE).acquire(NAME, TEST_TIMEOUT), connect(SHORT_LEASE));
    holderAndWaiter.assertLockIsKeptUntil(() -> countRequests(primary, NAME) == 2);
    holderAndWaiter.assertLockIsKeptUntil(() -> countSubscribers(primary) == 2);
    int slot = JedisClusterCRC16.getSlot(Servers.findHash(primary, NAME).orElseThrow());
    RedisServer target =
        cluster.primaries().stream().filter(node -> !node.equals(primary)).findAny().orElseThrow();

    cluster.moveSlot(slot, target, () -> holderAndWaiter.assertLockIsKeptFor(migrationTime));

    holderAndWaiter.assertLockIsKeptFor(SHORT_LEASE);
    holderAndWaiter.assertLockIsKeptUntil(() -> countRequests(target, NAME) == 2);
    holderAndWaiter.assertLockIsKeptUntil(() -> countSubscribers(target) == 2);
    holderAndWaiter.assertReleaseGrantsWaiter();
  }

  /** Counts the clients that subscribe to grants in the hash of the lock. */
  private static int countSubscribers(RedisServer node) {
    String hash = Servers.findHash(node, NAME).orElseThrow();
    return ((List<?>) node.call("PUBSUB", "CHANNELS", hash + ":client:*")).size();
  }
}
