package dev.baton.redis;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.testkit.MovableAddress;
import dev.baton.testkit.Ports;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.conformance.AddressMoveContract;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import redis.clients.jedis.Jedis;

@Execution(ExecutionMode.CONCURRENT)
@Timeout(120)
class RedisAddressTest extends AddressMoveContract {
  private RedisServer oldPrimary = resources.register(RedisServer.start());
  private RedisServer newPrimary = resources.register(RedisServer.start());

  @Override
  protected int getOldPrimaryPort() {
    return oldPrimary.port();
  }

  @Override
  protected int getNewPrimaryPort() {
    return newPrimary.port();
  }

  @Override
  protected String createUrl(String host, int port) {
    return "redis://" + host + ":" + port;
  }

  @Test
  void moveIsDetectedWithoutInfo() {
    oldPrimary.call("ACL", "SETUSER", "default", "-info");
    MovableAddress address = startAddress();
    String url = createUrl("127.0.0.1", address.getPort()) + "?restartCheck=false";

    assertHolderFollowsAddress(connect(Baton.builder().url(url)), address);
  }

  /** The second client's address stays, so only the mark on the server makes it reconnect. */
  @Test
  void clientThatDetectsMoveEndsOldEpochAndReconnectsOtherClients() {
    MovableAddress firstAddress = startAddress();
    MovableAddress secondAddress = startAddress();
    connect(firstAddress.getPort());
    connect(secondAddress.getPort());
    Object epoch = oldPrimary.call("HGET", "baton:locks", "epoch");
    waitUntil(() -> listSubscribers(oldPrimary).lines().count() == 2);
    String subscribers = listSubscribers(oldPrimary);

    firstAddress.moveTo(newPrimary.port());

    waitUntil(() -> !listSubscribers(newPrimary).isBlank());
    assertThat(oldPrimary.call("HGET", "baton:locks", "epoch")).isNotEqualTo(epoch);
    for (String subscriber : subscribers.lines().toList()) {
      String clientId = subscriber.split(" ", 2)[0] + " ";
      waitUntil(() -> !listSubscribers(oldPrimary).contains(clientId));
    }
  }

  @Test
  void addressOfWritableReplicaConfirmsNothing() {
    MovableAddress address = startAddress();
    Baton client = connect(address.getPort());
    Lease held = client.acquire(NAME, TEST_TIMEOUT);
    Object epoch = oldPrimary.call("HGET", "baton:locks", "epoch");
    newPrimary.call("CONFIG", "SET", "replica-read-only", "no");
    newPrimary.call("REPLICAOF", "127.0.0.1", String.valueOf(Ports.free()));

    address.moveTo(newPrimary.port());

    waitUntil(() -> !held.isValid());
    assertThatThrownBy(() -> client.acquire("free", SHORT_LEASE))
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContaining("It is a replica");
    assertThat(oldPrimary.call("HGET", "baton:locks", "epoch")).isEqualTo(epoch);
  }

  @Test
  void holderKeepsLockWhileServerIsAtMaxclients() {
    Lease held = connect(oldPrimary.port()).acquire(NAME, TEST_TIMEOUT);
    try (Jedis admin = new Jedis("127.0.0.1", oldPrimary.port())) {
      admin.configSet("maxclients", "1");

      assertHoldsFor(SHORT_LEASE, () -> assertThat(held.isValid()).isTrue());

      assertThat(admin.info("stats")).doesNotContain("rejected_connections:0");
    }
  }

  @Test
  void holderFollowsAddressOfClusterWithOnePrimary() {
    oldPrimary = startSinglePrimaryCluster();
    newPrimary = startSinglePrimaryCluster();
    for (RedisServer server : List.of(oldPrimary, newPrimary)) {
      waitUntil(() -> server.call("CLUSTER", "INFO").toString().contains("cluster_state:ok"));
    }
    MovableAddress address = startAddress();
    Lease held =
        connect(Baton.builder().url("redis-cluster://127.0.0.1:" + address.getPort()))
            .acquire(NAME, TEST_TIMEOUT);

    address.moveTo(newPrimary.port());
    HolderAndWaiter holderAndWaiter =
        new HolderAndWaiter(
            held, connect(Baton.builder().url("redis-cluster://" + newPrimary.address())));

    holderAndWaiter.assertLockIsKeptFor(SHORT_LEASE.plus(Duration.ofMillis(500)));
    holderAndWaiter.assertReleaseGrantsWaiter();
  }

  private RedisServer startSinglePrimaryCluster() {
    RedisServer server = resources.register(RedisServer.start("--cluster-enabled", "yes"));
    try (Jedis admin = new Jedis("127.0.0.1", server.port())) {
      admin.clusterAddSlots(IntStream.range(0, 16_384).toArray());
    }
    return server;
  }

  private static String listSubscribers(RedisServer server) {
    return server.call("CLIENT", "LIST", "TYPE", "pubsub").toString();
  }
}
