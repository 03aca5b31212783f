package dev.baton.bench;

import dev.baton.testkit.RedisServer;
import java.util.List;
import java.util.stream.Stream;

/** A quorum of three Redis servers, and a standalone server to compare it with. */
final class QuorumWithStandaloneDeployment implements RedisDeployment {
  private final RedisQuorumDeployment quorum = new RedisQuorumDeployment();
  private final RedisServer single = RedisServer.start();

  @Override
  public String url(Workload.Distance distance) {
    return single.url();
  }

  @Override
  public String getUrlFor(Library library, Workload.Distance distance) {
    return library == Library.BATON_QUORUM ? quorum.url(distance) : url(distance);
  }

  @Override
  public List<RedisServer> servers() {
    return Stream.concat(quorum.servers().stream(), Stream.of(single)).toList();
  }

  @Override
  public String describe() {
    return quorum.describe() + ", and one standalone server";
  }

  @Override
  public void close() {
    quorum.close();
    single.close();
  }
}
