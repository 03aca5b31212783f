package dev.baton.redis;

import static dev.baton.redis.Servers.countRequests;
import static dev.baton.redis.Servers.withOption;
import static dev.baton.testkit.Await.pollWithin;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.testkit.RedisGroup;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.ResourceStack;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** The guarantees of every topology in which a replica can replace a primary. */
@Timeout(120)
@Execution(ExecutionMode.CONCURRENT)
abstract class FailoverContract {
  static final String NAME = "stock";

  /** A holder keeps its lock only through a failover that is much shorter than its lease. */
  static final Duration LONG_LEASE = Duration.ofSeconds(8);

  @RegisterExtension final ResourceStack resources = new ResourceStack();

  // Registered first, and so closed last: no client waits for a partitioned server to reply.
  final Clients clients = resources.register(new Clients());

  /** The server that stores {@link #NAME} at the start of a test. */
  RedisServer primary;

  private List<RedisServer> replicas;

  abstract RedisGroup getGroup();

  /** Every server that a client may call. */
  abstract List<RedisServer> getAllServers();

  /** Partitions {@link #primary} from its peers. It still accepts writes from clients. */
  void isolatePrimary() {
    getGroup().isolate(primary);
  }

  @BeforeEach
  void findPrimary() {
    List<RedisServer> primaries = getGroup().servers().stream().filter(Servers::isPrimary).toList();
    replicas = getGroup().servers().stream().filter(server -> !primaries.contains(server)).toList();
    Servers.skipFirstGrace(getGroup().url(), primaries);
    try (Baton probe = Clients.builder(getGroup().url()).lease(LONG_LEASE).connect()) {
      primary =
          probe.withLock(
              NAME,
              TEST_TIMEOUT,
              lease ->
                  primaries.stream()
                      .filter(server -> countRequests(server, NAME) > 0)
                      .findAny()
                      .orElseThrow());
    }
  }

  @Test
  @DisplayName("the holder keeps a lock that was not replicated through a fast failover")
  void holderKeepsLockThroughFastFailover() {
    HolderAndWaiter holderAndWaiter = acquireWithoutReplication(LONG_LEASE);

    primary.kill();

    // The waiter can queue only after the new primary's grace period.
    RedisServer newPrimary = awaitNewPrimary();
    holderAndWaiter.assertLockIsKeptUntil(() -> countRequests(newPrimary, NAME) == 2);
    holderAndWaiter.assertReleaseGrantsWaiter();
  }

  @Test
  @DisplayName("the holder is notified first if the failover exceeds its lease")
  void holderIsNotifiedBeforeNextGrantInSlowFailover() {
    HolderAndWaiter holderAndWaiter = acquireWithoutReplication(SHORT_LEASE);
    replicas.forEach(RedisServer::suspend);

    primary.kill();
    holderAndWaiter.awaitLoss();
    replicas.forEach(RedisServer::resume);

    holderAndWaiter.assertLossPrecedesGrant();
  }

  @Test
  @DisplayName("a lease on the isolated old primary expires before the new one grants")
  void leaseOnIsolatedPrimaryExpiresBeforeNextGrant() {
    ClientProxies proxies = createProxies();
    Lease held = connect(proxies, LONG_LEASE).acquire(NAME, TEST_TIMEOUT);
    HolderAndWaiter holderAndWaiter = new HolderAndWaiter(held, connect(LONG_LEASE));

    proxies.partitionAllExcept(primary);
    isolatePrimary();

    holderAndWaiter.assertLossPrecedesGrant();
    assertOldPrimaryAcceptsWrites();
  }

  @Test
  @DisplayName("the old primary does not grant a lock that was reclaimed on the new one")
  void oldPrimaryDoesNotGrantReclaimedLock() {
    Duration lease = Duration.ofSeconds(10);
    ClientProxies holderProxies = createProxies();
    ClientProxies waiterProxies = createProxies();
    Lease held = connect(holderProxies, lease).acquire(NAME, TEST_TIMEOUT);
    HolderAndWaiter holderAndWaiter = new HolderAndWaiter(held, connect(waiterProxies, lease));
    waitUntil(() -> countRequests(primary, NAME) == 2);

    // Partitioned earlier, the holder is overdue on the old primary while the waiter's session is
    // valid.
    holderProxies.getProxy(primary).partition();
    holderAndWaiter.assertLockIsKeptFor(lease.dividedBy(4));
    waiterProxies.partitionAllExcept(primary);
    isolatePrimary();

    holderAndWaiter.assertLockIsKeptFor(lease);
    assertThat(countRequests(awaitNewPrimary(), NAME)).as("the reclaimed lock").isOne();
    assertOldPrimaryAcceptsWrites();
    waiterProxies.heal();
    holderAndWaiter.assertReleaseGrantsWaiter();
  }

  @Test
  void jobRecordIsKeptThroughFailover() {
    Baton firstClient = connect(SHORT_LEASE);
    // Enough of them that every primary of a Cluster has some.
    JobRecords records = new JobRecords(firstClient, 30);
    firstClient.close();
    waitUntil(() -> replicas.stream().anyMatch(this::isInSyncWithPrimary));

    primary.kill();
    awaitNewPrimary();

    records.assertKept(
        pollWithin(TEST_TIMEOUT)
            .ignoreException(StoreUnavailableException.class)
            .until(() -> connect(SHORT_LEASE), connected -> true));
  }

  private boolean isInSyncWithPrimary(RedisServer replica) {
    return getReplicationOffset(replica).equals(getReplicationOffset(primary));
  }

  private static List<String> getReplicationOffset(RedisServer server) {
    return server
        .call("INFO", "replication")
        .toString()
        .lines()
        .filter(line -> line.startsWith("master_replid:") || line.startsWith("master_repl_offset:"))
        .toList();
  }

  RedisServer awaitNewPrimary() {
    // A Sentinel drops the clients of the replica that it promotes.
    return pollWithin(TEST_TIMEOUT)
        .ignoreException(JedisConnectionException.class)
        .until(
            () -> replicas.stream().filter(Servers::isPrimary).toList(), found -> !found.isEmpty())
        .getFirst();
  }

  void assertOldPrimaryAcceptsWrites() {
    assertThat(primary.call("HSET", Servers.listHashes(primary).getFirst(), "written", "yes"))
        .isEqualTo(1L);
  }

  Baton connect(Duration lease) {
    return clients.connect(Clients.builder(getGroup().url()).lease(lease));
  }

  Baton connect(ClientProxies proxies, Duration lease) {
    return clients.connect(
        Clients.builder(withOption(getGroup().url(), proxies.createViaOption())).lease(lease));
  }

  ClientProxies createProxies() {
    return resources.register(new ClientProxies(getAllServers()));
  }

  private HolderAndWaiter acquireWithoutReplication(Duration lease) {
    Baton holder = connect(lease);
    Baton competitor = connect(lease);
    isolatePrimary();
    return new HolderAndWaiter(holder.acquire(NAME, TEST_TIMEOUT), competitor);
  }
}
