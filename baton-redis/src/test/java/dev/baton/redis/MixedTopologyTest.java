package dev.baton.redis;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.StoreUnavailableException;
import dev.baton.testkit.RedisCluster;
import dev.baton.testkit.SentinelGroup;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Topologies in which each side of a partition could confirm a different primary. */
@Execution(ExecutionMode.CONCURRENT)
class MixedTopologyTest {

  @Test
  void urlOfTwoSentinelGroupsIsRefused() {
    try (SentinelGroup first = SentinelGroup.start();
        SentinelGroup second = SentinelGroup.start()) {
      String foreignAddress = second.sentinels().getFirst().address();
      assertRefused(
          first.url().replace("#", "," + foreignAddress + "#"), "two groups of Sentinels");
    }
  }

  @Test
  void urlOfTwoClustersIsRefused() {
    try (RedisCluster first = RedisCluster.start(3, 0);
        RedisCluster second = RedisCluster.start(3, 0)) {
      assertRefused(
          first.url() + "," + second.servers().getFirst().address(), "two groups of Cluster");
    }
  }

  @Test
  void clusterWithOnePrimaryAndReplicasIsRefused() {
    try (RedisCluster cluster = RedisCluster.start(1, 1)) {
      assertRefused(cluster.url(), "only primary has replicas");
    }
  }

  private static void assertRefused(String url, String expectedMessage) {
    assertThatThrownBy(() -> Baton.connect(url).close())
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContaining(expectedMessage);
  }
}
