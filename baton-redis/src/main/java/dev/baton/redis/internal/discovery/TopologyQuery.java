package dev.baton.redis.internal.discovery;

import dev.baton.redis.internal.config.Credentials;
import dev.baton.redis.internal.config.Endpoint;
import dev.baton.redis.internal.connection.RedisError;
import dev.baton.redis.internal.connection.RespConnection;
import java.io.IOException;
import java.util.List;

/** Reads the topology from one Sentinel or Cluster node. */
public interface TopologyQuery {
  Credentials getCredentials();

  TopologyView execute(RespConnection connection, Endpoint reporter) throws IOException, RedisError;

  /** Returns a lower bound for the number of voters, which holds whatever a view reports. */
  int getMinVoterCount();

  /** Returns the plural noun for the voters, for messages. */
  String getVoterLabel();

  /** Returns the sentences that name the voters whose queries fail, and any remedy. */
  default String describeFailedVoters(List<Endpoint> addresses) {
    return "These %s cannot vote: %s.".formatted(getVoterLabel(), addresses);
  }
}
