package dev.baton.bench.faults;

import static dev.baton.testkit.Await.waitUntil;

import dev.baton.bench.RedisServers;
import dev.baton.bench.clients.TryLockClient;
import dev.baton.testkit.RedisCluster;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.SentinelGroup;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The recoveries of each Redis topology. */
final class RedisRecoveryDeployments {
  private static final Duration HALF_SECOND = Duration.ofMillis(500);
  private static final Duration SECOND = Duration.ofSeconds(1);

  private RedisRecoveryDeployments() {}

  static final class Standalone implements RecoveryDeployment {
    private final RedisServer server = RedisServer.start("--repl-diskless-sync-delay", "0");

    @Override
    public String url() {
      return server.url();
    }

    /** The restart removes the replication backlog, so that each replica is the first. */
    @Override
    public List<Event> getEvents() {
      return List.of(
          new Event("Flush", HALF_SECOND, true, () -> server.call("FLUSHALL")),
          new Event("First replica", HALF_SECOND, false, this::attachReplica),
          new Event("Immediate restart", SECOND, true, server::restart));
    }

    private void attachReplica() {
      try (RedisServer replica = RedisServer.start()) {
        replica.call("REPLICAOF", "127.0.0.1", Integer.toString(server.port()));
        waitUntil(() -> getReplicationField(replica, "master_link_status").equals("up"));
      }
    }

    @Override
    public void close() {
      server.close();
    }
  }

  static final class Cluster implements RecoveryDeployment {
    /** Redis's default timeout, so that a busy node causes no failover of its own. */
    private final RedisCluster cluster =
        RedisCluster.start(3, 1, "--cluster-node-timeout", "15000");

    private final List<String> heldKeys = new CopyOnWriteArrayList<>();

    @Override
    public String url() {
      return cluster.url();
    }

    @Override
    public List<String> findCallerNames(TryLockClient client, int count) {
      ClusterKeys keys = new ClusterKeys(cluster, client);
      String heldKey = keys.findKey(FaultScenario.HELD);
      heldKeys.add(heldKey);
      return keys.findNamesInSlotOf(heldKey).limit(count).toList();
    }

    @Override
    public List<Event> getEvents() {
      Runnable moveSlots = () -> heldKeys.forEach(key -> ClusterKeys.moveSlot(cluster, key));
      return List.of(
          new Event("Slot move", HALF_SECOND, false, cluster::awaitHealthy, moveSlots),
          new Event("`CLUSTER FAILOVER`", SECOND, true, cluster::awaitHealthy, this::failOver));
    }

    private void failOver() {
      List<String> ports =
          heldKeys.stream().map(key -> Integer.toString(cluster.primaryOf(key).port())).toList();
      for (RedisServer replica :
          cluster.servers().stream()
              .filter(server -> ports.contains(getReplicationField(server, "master_port")))
              .toList()) {
        replica.call("CLUSTER", "FAILOVER");
        waitUntil(() -> getReplicationField(replica, "role").equals("master"));
      }
    }

    @Override
    public void close() {
      cluster.close();
    }
  }

  static final class Sentinel implements RecoveryDeployment {
    private final SentinelGroup group = SentinelGroup.start();

    @Override
    public String url() {
      return group.url();
    }

    /** The event lasts until the old primary is a replica, which can stall its clients again. */
    @Override
    public List<Event> getEvents() {
      return List.of(
          new Event("`SENTINEL FAILOVER`", Duration.ofSeconds(2), false, this::failOver));
    }

    private void failOver() {
      RedisServer oldPrimary = group.primary();
      group.sentinels().getFirst().call("SENTINEL", "FAILOVER", SentinelGroup.NAME);
      waitUntil(() -> !group.primary().equals(oldPrimary));
      group.awaitHealthy();
    }

    @Override
    public void close() {
      group.close();
    }
  }

  private static String getReplicationField(RedisServer server, String field) {
    return RedisServers.readInfo(server, "replication").getProperty(field, "");
  }
}
