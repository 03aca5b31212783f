package dev.baton.zookeeper;

import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.ZooKeeperEnsemble;
import dev.baton.testkit.ZooKeeperServer;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Faults of a three-server ensemble, which these tests share and therefore use sequentially. */
class EnsembleTest extends AbstractZooKeeperTest {
  private static ZooKeeperEnsemble ensemble;

  EnsembleTest() {
    super(new ZooKeeperNamespace(ensemble));
  }

  @BeforeAll
  static void startServers() {
    ensemble = ZooKeeperEnsemble.start(3);
  }

  @AfterAll
  static void stopServers() {
    ensemble.close();
  }

  @BeforeEach
  void awaitHealthy() {
    ensemble.awaitHealthy();
  }

  @Test
  void leaderChangeKeepsHolderAndQueueOrder() {
    ZooKeeperServer leader = ensemble.leader();
    Baton holder = connect(namespace.url());
    Lease held = holder.acquire(NAME, TEST_TIMEOUT);
    CompletableFuture<Lease> second = enqueueWaiter(connect(namespace.url()), NAME);
    CompletableFuture<Lease> third = enqueueWaiter(connect(namespace.url()), NAME);

    leader.kill();
    resources.register(leader::restart);

    assertThat(ensemble.leader()).isNotEqualTo(leader);
    Lease leaseInNewEpoch = holder.acquire("another", TEST_TIMEOUT);
    assertThat(leaseInNewEpoch.token()).isGreaterThan(held.token());
    leaseInNewEpoch.close();
    assertThat(second).isNotDone();
    assertThat(held.release()).isTrue();
    assertThat(second).succeedsWithin(TEST_TIMEOUT).matches(lease -> lease.token() > held.token());
    assertThat(third).isNotDone();
    assertThat(second.join().release()).isTrue();
    assertThat(third).succeedsWithin(TEST_TIMEOUT).matches(Lease::release);
    awaitOnlySessions(3);
  }

  @Test
  void holderOnPartitionedFollowerIsInvalidBeforeNextGrant() {
    ZooKeeperServer follower = ensemble.followers().getFirst();
    Baton holder =
        connect(
            Baton.builder().url(namespace.getUrlForHosts(follower.address())).lease(SHORT_LEASE));
    Lease held = holder.acquire(NAME, TEST_TIMEOUT);
    CompletableFuture<Lease> next =
        enqueueWaiter(connect(namespace.getUrlForHosts(ensemble.leader().address())), NAME);
    FaultProxy link = ensemble.linkToLeader(follower);
    resources.register(link::heal);

    // The follower serves reads for longer than the lease.
    assertHandoverAfter(link::partition, held, next);

    link.heal();
    next.join().close();
    assertThat(holder.acquire(NAME, TEST_TIMEOUT).token()).isGreaterThan(next.join().token());
  }

  @Test
  void holderReconnectsFromSuspendedServerAndKeepsLock() throws Exception {
    String hosts =
        ensemble.followers().stream().map(ZooKeeperServer::address).collect(joining(","));
    Baton holder = connect(namespace.getUrlForHosts(hosts));
    Lease held = holder.acquire(NAME, TEST_TIMEOUT);
    String node =
        namespace.listTransientNodes().stream()
            .filter(path -> path.contains("/sessions/"))
            .findAny()
            .orElseThrow();
    long session = namespace.getAdminClient().checkExists().forPath(node).getEphemeralOwner();
    ZooKeeperServer serving =
        ensemble.followers().stream()
            .filter(
                server -> server.sendCommand("cons").contains("sid=0x" + Long.toHexString(session)))
            .findAny()
            .orElseThrow();

    serving.suspend();
    resources.register(serving::resume);

    holder.acquire("on the other server", TEST_TIMEOUT).close();
    assertThat(held.release()).isTrue();
  }
}
