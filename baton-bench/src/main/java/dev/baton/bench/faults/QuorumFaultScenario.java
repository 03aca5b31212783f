package dev.baton.bench.faults;

import dev.baton.bench.RedisServers;
import dev.baton.testkit.RedisServer;
import java.util.List;
import java.util.stream.Stream;

/** Three independent servers, of which the first restarts empty. */
final class QuorumFaultScenario implements FaultScenario {
  private final List<RedisServer> nodes = Stream.generate(RedisServer::start).limit(3).toList();

  @Override
  public String url() {
    return RedisServers.createQuorumUrl(nodes);
  }

  @Override
  public void injectFault() {
    nodes.get(0).restart();
  }

  @Override
  public void close() {
    nodes.forEach(RedisServer::close);
  }
}
