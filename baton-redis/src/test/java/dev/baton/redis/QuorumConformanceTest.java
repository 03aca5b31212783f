package dev.baton.redis;

import dev.baton.testkit.RedisServer;
import dev.baton.testkit.conformance.ServerConformance;
import java.util.List;
import java.util.Optional;

class QuorumConformanceTest extends ServerConformance {

  QuorumConformanceTest() {
    super(new Fixture());
  }

  private static final class Fixture extends RedisFixture {
    private final List<RedisServer> nodes =
        List.of(RedisServer.start(), RedisServer.start(), RedisServer.start());

    @Override
    List<RedisServer> servers() {
      return nodes;
    }

    @Override
    String getBaseUrl() {
      return "redis-quorum://" + Servers.joinAddresses(nodes);
    }

    @Override
    public Optional<String> getSemaphoreRejectionMessage() {
      return Optional.of("quorum");
    }

    @Override
    public int getNotificationConnectionCount() {
      return nodes.size();
    }
  }
}
