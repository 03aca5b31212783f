package dev.baton.redis;

import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.conformance.EngineConformance;
import dev.baton.testkit.conformance.ServerConformance;
import java.util.List;

class RedisConformanceTest extends ServerConformance implements EngineConformance {

  RedisConformanceTest() {
    super(new Fixture());
  }

  private static final class Fixture extends RedisFixture {
    private final RedisServer redis = RedisServer.start();

    @Override
    List<RedisServer> servers() {
      return List.of(redis);
    }

    @Override
    String getBaseUrl() {
      return redis.url();
    }

    @Override
    public String getProxiedUrl(String host, FaultProxy proxy) {
      return "redis://" + host + ":" + proxy.port() + OPTIONS;
    }
  }
}
