package dev.baton.bench.clients;

import io.lettuce.core.ClientOptions.DisconnectedBehavior;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import java.time.Duration;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** The connection factory that Spring Boot would make: Lettuce, on one shared connection. */
final class SpringConnections {
  private SpringConnections() {}

  static LettuceConnectionFactory to(String url) {
    StoreUrl store = StoreUrl.parse(url);
    var factory =
        store.isCluster()
            ? toCluster(store)
            : new LettuceConnectionFactory(LettuceConnectionFactory.createRedisConfiguration(url));
    factory.afterPropertiesSet();
    factory.getConnection().close(); // Connects before the measurement starts.
    return factory;
  }

  /** With Lettuce's defaults, a call to a dead primary blocks for 60 s despite a failover. */
  private static LettuceConnectionFactory toCluster(StoreUrl store) {
    var options =
        ClusterClientOptions.builder()
            .topologyRefreshOptions(
                ClusterTopologyRefreshOptions.builder()
                    .enablePeriodicRefresh(Duration.ofSeconds(1))
                    .build())
            .disconnectedBehavior(DisconnectedBehavior.REJECT_COMMANDS)
            .build();
    return new LettuceConnectionFactory(
        new RedisClusterConfiguration(store.nodes()),
        LettuceClientConfiguration.builder().clientOptions(options).build());
  }
}
