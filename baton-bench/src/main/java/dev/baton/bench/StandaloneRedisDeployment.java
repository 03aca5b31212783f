package dev.baton.bench;

import dev.baton.bench.clients.JedisConnections;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.RedisServer;
import java.util.List;
import java.util.Locale;
import redis.clients.jedis.Jedis;

/** One Redis server without persistence. */
final class StandaloneRedisDeployment implements RedisDeployment {
  private static final int PING_COUNT = 201;

  private final RedisServer server = RedisServer.start();
  private final FaultProxy proxy = FaultProxy.to(server.port());

  StandaloneRedisDeployment() {
    proxy.delay(FAR_ROUND_TRIP);
  }

  @Override
  public String url(Workload.Distance distance) {
    return "redis://127.0.0.1:"
        + (distance == Workload.Distance.FAR ? proxy.port() : server.port());
  }

  @Override
  public List<RedisServer> servers() {
    return List.of(server);
  }

  @Override
  public String describe() {
    return String.format(
        Locale.ROOT,
        "%s (a PING takes %.2f ms, or %.2f ms in the far-* workloads)",
        RedisServers.readVersion(server),
        measurePingMillis(Workload.Distance.NEAR),
        measurePingMillis(Workload.Distance.FAR));
  }

  private double measurePingMillis(Workload.Distance distance) {
    try (Jedis jedis = JedisConnections.to(url(distance))) {
      double[] millis = new double[PING_COUNT];
      for (int i = 0; i < PING_COUNT; i++) {
        long start = System.nanoTime();
        jedis.ping();
        millis[i] = (System.nanoTime() - start) / 1e6;
      }
      return Metrics.median(millis);
    }
  }

  @Override
  public void close() {
    proxy.close();
    server.close();
  }
}
