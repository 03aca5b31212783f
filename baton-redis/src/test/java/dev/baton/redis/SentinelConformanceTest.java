package dev.baton.redis;

import dev.baton.testkit.RedisServer;
import dev.baton.testkit.SentinelGroup;
import dev.baton.testkit.conformance.ServerConformance;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag(ServerConformance.VARIANT)
class SentinelConformanceTest extends ServerConformance {
  /** There is no replica to promote, so a stopped primary is an outage. */
  @RegisterExtension
  static final RedisGroupPool<SentinelGroup> POOL =
      new RedisGroupPool<>(() -> SentinelGroup.start(0, List.of(), List.of()));

  SentinelConformanceTest() {
    super(new Fixture());
  }

  private static final class Fixture extends RedisFixture {
    private final SentinelGroup group = POOL.borrow();

    @Override
    List<RedisServer> servers() {
      return group.servers();
    }

    @Override
    String getBaseUrl() {
      return group.url();
    }

    @Override
    public List<Integer> ports() {
      return Stream.concat(servers().stream(), group.sentinels().stream())
          .map(RedisServer::port)
          .toList();
    }

    @Override
    public void close() {
      POOL.release(group);
    }
  }
}
