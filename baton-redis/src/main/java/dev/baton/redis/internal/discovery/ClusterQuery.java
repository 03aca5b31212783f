package dev.baton.redis.internal.discovery;

import static java.util.Objects.requireNonNull;

import dev.baton.redis.internal.config.Credentials;
import dev.baton.redis.internal.config.Endpoint;
import dev.baton.redis.internal.config.RedisUrl;
import dev.baton.redis.internal.connection.HashSlots;
import dev.baton.redis.internal.connection.RedisError;
import dev.baton.redis.internal.connection.RespCommand;
import dev.baton.redis.internal.connection.RespConnection;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Queries a Cluster node for the primaries that serve the shards' slots. */
public record ClusterQuery(RedisUrl url, List<String> shardKeys) implements TopologyQuery {

  @Override
  public Credentials getCredentials() {
    return url.credentials();
  }

  /** Each range of {@code CLUSTER SLOTS} is: first slot, last slot, [host, port, id], replicas. */
  @Override
  public TopologyView execute(RespConnection connection, Endpoint reporter)
      throws IOException, RedisError {
    connection.write(new RespCommand(RespCommand.Name.CLUSTER).add("MYID"));
    connection.write(new RespCommand(RespCommand.Name.CLUSTER).add("SLOTS"));
    connection.flush();
    String reporterId = RespConnection.decodeText(requireNonNull(connection.read()));
    int[] slots = shardKeys.stream().mapToInt(HashSlots::getSlot).toArray();
    Map<String, Endpoint> voters = new HashMap<>();
    Map<String, TopologyView.Primary> primaries = new HashMap<>();
    boolean hasReplicas = false;
    for (Object row : (List<?>) requireNonNull(connection.read())) {
      List<?> range = (List<?>) row;
      hasReplicas |= range.size() > 3;
      TopologyView.Primary primary = parsePrimary((List<?>) range.get(2), reporter);
      voters.put(primary.id(), primary.address());
      for (int i = 0; i < slots.length; i++) {
        if ((Long) range.get(0) <= slots[i] && slots[i] <= (Long) range.get(1)) {
          primaries.put(shardKeys.get(i), primary);
        }
      }
    }
    if (voters.size() == 1) {
      if (hasReplicas) {
        throw new RedisError.SinglePrimaryCluster();
      }
      primaries.replaceAll((_, primary) -> toOnlyPrimary(primary, reporterId, reporter));
    }
    return new TopologyView(reporterId, voters, primaries);
  }

  @Override
  public int getMinVoterCount() {
    return 1;
  }

  @Override
  public String getVoterLabel() {
    return "Cluster primaries";
  }

  /** Prefers the URL's address to the announced one, because that is the one that can move. */
  private TopologyView.Primary toOnlyPrimary(
      TopologyView.Primary primary, String reporterId, Endpoint reporter) {
    boolean isInUrl = url.endpoints().equals(List.of(reporter)) && primary.id().equals(reporterId);
    return new TopologyView.Primary(
        primary.id(), isInUrl ? reporter : primary.address(), /* isOnlyVoter= */ true);
  }

  private static TopologyView.Primary parsePrimary(List<?> node, Endpoint reporter) {
    // A missing or empty host means the reporter's own.
    String host = node.get(0) == null ? "" : RespConnection.decodeText(node.get(0));
    int port = ((Long) node.get(1)).intValue();
    return new TopologyView.Primary(
        RespConnection.decodeText(node.get(2)),
        new Endpoint(host.isEmpty() ? reporter.host() : host, port));
  }
}
