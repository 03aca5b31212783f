package dev.baton.bench;

import dev.baton.testkit.RedisServer;
import java.util.List;
import java.util.stream.Stream;

/** Three independent Redis servers without persistence. */
final class RedisQuorumDeployment implements RedisDeployment {
  private final List<RedisServer> nodes = Stream.generate(RedisServer::start).limit(3).toList();

  @Override
  public String url(Workload.Distance distance) {
    return RedisServers.createQuorumUrl(nodes);
  }

  @Override
  public List<RedisServer> servers() {
    return nodes;
  }

  @Override
  public String describe() {
    return RedisServers.readVersion(nodes.get(0)) + ", a quorum of 3";
  }

  @Override
  public void close() {
    nodes.forEach(RedisServer::close);
  }
}
