package dev.baton.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.util.JedisClusterCRC16;

/** The failover tests of baton-redis use the same operations. */
@Tag("slow")
class RedisGroupTest {
  @Test
  void sentinelsReplaceIsolatedPrimaryAndKeepTheResultAfterRestart() {
    try (SentinelGroup group = SentinelGroup.start("--requirepass", "a \"secret\"")) {
      RedisServer old = group.primary();

      group.isolate(old);
      assertThat(old.call("SET", "stray", "write")).isEqualTo("OK");
      group.awaitHealthy();

      RedisServer promoted = group.primary();
      assertThat(promoted).isNotSameAs(old);
      assertThat(promoted.call("GET", "stray")).isNull();
      assertThat((String) old.call("INFO", "replication")).contains("role:master");

      group.rejoin(old);
      group.sentinels().forEach(RedisServer::restart);
      group.awaitHealthy();
      old.restart();
      group.awaitHealthy();
      assertThat(group.primary()).isSameAs(promoted);
    }
  }

  @Test
  void clusterMovesSlotAndReplacesIsolatedPrimary() {
    try (RedisCluster cluster = RedisCluster.start(3, 1, "--requirepass", "secret")) {
      RedisServer source = cluster.primaryOf("key");
      RedisServer target = cluster.primaryOf("b");
      source.call("SET", "key", "moved");

      cluster.moveSlot(
          JedisClusterCRC16.getSlot("key"),
          target,
          () -> assertThatThrownBy(() -> source.call("GET", "key")).hasMessageStartingWith("ASK"));
      cluster.awaitHealthy();
      assertThat(target.call("GET", "key")).isEqualTo("moved");

      cluster.isolate(target);
      cluster.awaitHealthy();
      assertThat(cluster.primaries()).hasSize(3).doesNotContain(target);
      assertThat((String) target.call("CLUSTER", "NODES")).contains("myself,master");

      cluster.rejoin(target);
      target.restart();
      cluster.awaitHealthy();
      assertThat((String) target.call("CLUSTER", "NODES")).contains("myself,slave");
    }
  }
}
