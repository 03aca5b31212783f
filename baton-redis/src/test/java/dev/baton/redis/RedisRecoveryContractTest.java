package dev.baton.redis;

import static dev.baton.testkit.Await.waitUntil;

import dev.baton.testkit.RedisCluster;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.SentinelGroup;
import dev.baton.testkit.conformance.RecoveryContract;
import dev.baton.testkit.conformance.RecoveryFixture;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The topologies are nested, because a forked JVM runs one top-level class at a time. */
@Execution(ExecutionMode.CONCURRENT)
class RedisRecoveryContractTest {
  @Nested
  class Standalone extends RecoveryContract {
    @Override
    protected RecoveryFixture startStore() {
      RedisServer redis = RedisServer.start("--repl-diskless-sync-delay", "0");
      return new Fixture(redis.url(), List.of(redis), redis::close)
          .addEvent("restart", redis::restart)
          .addEvent("first replica", () -> attachReplica(redis));
    }

    private static void attachReplica(RedisServer primary) {
      try (RedisServer replica = RedisServer.start()) {
        replica.call("REPLICAOF", "127.0.0.1", Integer.toString(primary.port()));
        waitUntil(() -> replica.call("INFO").toString().contains("master_link_status:up"));
      }
    }
  }

  @Nested
  class Sentinel extends RecoveryContract {
    @Override
    protected RecoveryFixture startStore() {
      SentinelGroup group = SentinelGroup.start(1, List.of(), List.of());
      return new Fixture(group.url(), group.servers(), group::close)
          .addEvent("SENTINEL FAILOVER", () -> failOver(group));
    }

    private static void failOver(SentinelGroup group) {
      RedisServer oldPrimary = group.primary();
      ChaosServers.retry(
          "a failover",
          () -> group.sentinels().getFirst().call("SENTINEL", "FAILOVER", SentinelGroup.NAME));
      waitUntil(() -> !group.primary().equals(oldPrimary));
    }
  }

  @Nested
  class Cluster extends RecoveryContract {
    @Override
    protected RecoveryFixture startStore() {
      RedisCluster cluster = RedisCluster.start(3, 1, "--cluster-node-timeout", "15000");
      return new Fixture(cluster.url(), cluster.servers(), cluster::close)
          .addEvent("slot moves", () -> moveSlots(cluster))
          .addEvent("CLUSTER FAILOVER", () -> failOver(cluster));
    }

    private static void moveSlots(RedisCluster cluster) {
      List<RedisServer> primaries = cluster.primaries();
      for (String key : Servers.listHashes(primaries.getFirst()).subList(0, 2)) {
        Long slot = (Long) primaries.getFirst().call("CLUSTER", "KEYSLOT", key);
        cluster.moveSlot(slot.intValue(), primaries.getLast(), () -> {});
      }
    }

    private static void failOver(RedisCluster cluster) {
      RedisServer replica = cluster.servers().getLast();
      replica.call("CLUSTER", "FAILOVER");
      waitUntil(() -> Servers.isPrimary(replica));
    }
  }

  @Nested
  class Quorum extends RecoveryContract {
    @Override
    protected RecoveryFixture startStore() {
      List<RedisServer> nodes = Stream.generate(RedisServer::start).limit(3).toList();
      String url = "redis-quorum://" + Servers.joinAddresses(nodes);
      return new Fixture(url, nodes, () -> nodes.forEach(RedisServer::close))
          .addEvent("restart of all nodes", () -> nodes.forEach(RedisServer::restart));
    }
  }

  private record Fixture(
      String url, List<RedisServer> servers, Runnable closeAction, Map<String, Runnable> events)
      implements RecoveryFixture {
    Fixture(String url, List<RedisServer> servers, Runnable closeAction) {
      this(url, servers, closeAction, new LinkedHashMap<>());
    }

    Fixture addEvent(String name, Runnable event) {
      events.put(name, event);
      return this;
    }

    @Override
    public void deleteAllData() {
      servers.stream().filter(Servers::isPrimary).forEach(primary -> primary.call("FLUSHALL"));
    }

    @Override
    public Map<String, Runnable> getOtherEvents() {
      return events;
    }

    @Override
    public void close() {
      closeAction.run();
    }
  }
}
