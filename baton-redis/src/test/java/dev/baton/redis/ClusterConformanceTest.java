package dev.baton.redis;

import dev.baton.testkit.RedisCluster;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.conformance.ServerConformance;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag(ServerConformance.VARIANT)
class ClusterConformanceTest extends ServerConformance {
  @RegisterExtension
  static final RedisGroupPool<RedisCluster> POOL =
      new RedisGroupPool<>(() -> RedisCluster.start(3, 0, "--cluster-node-timeout", "15000"));

  ClusterConformanceTest() {
    super(new Fixture());
  }

  private static final class Fixture extends RedisFixture {
    private final RedisCluster cluster = POOL.borrow();

    @Override
    List<RedisServer> servers() {
      return cluster.servers();
    }

    @Override
    public int getNotificationConnectionCount() {
      return servers().size();
    }

    @Override
    String getBaseUrl() {
      return cluster.url();
    }

    /** A restarted primary refuses writes for 2 s, and the primaries restart one after another. */
    @Override
    public void restart() {
      super.restart();
      cluster.awaitHealthy();
    }

    @Override
    public void close() {
      POOL.release(cluster);
    }
  }
}
