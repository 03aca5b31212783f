package dev.baton.bench;

import dev.baton.testkit.RedisCluster;
import dev.baton.testkit.RedisServer;
import java.util.List;

/** A Redis Cluster of three primaries, without replicas or persistence. */
final class RedisClusterDeployment implements RedisDeployment {
  private final RedisCluster cluster = RedisCluster.start(3, 0);

  RedisClusterDeployment() {
    // Redis's default. With the testkit's short timeout, a busy node would be marked as failed.
    cluster.servers().forEach(node -> node.call("CONFIG", "SET", "cluster-node-timeout", "15000"));
  }

  @Override
  public String url(Workload.Distance distance) {
    return cluster.url();
  }

  @Override
  public List<RedisServer> servers() {
    return cluster.servers();
  }

  @Override
  public String describe() {
    return RedisServers.readVersion(cluster.servers().get(0)) + ", a Cluster of 3 primaries";
  }

  @Override
  public void close() {
    cluster.close();
  }
}
