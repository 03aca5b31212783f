package dev.baton.redis.internal.discovery;

import static java.util.Objects.requireNonNull;

import dev.baton.redis.internal.config.Credentials;
import dev.baton.redis.internal.config.Endpoint;
import dev.baton.redis.internal.config.RedisUrl;
import dev.baton.redis.internal.connection.RedisError;
import dev.baton.redis.internal.connection.RespCommand;
import dev.baton.redis.internal.connection.RespConnection;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Queries a Sentinel for the primary, and for the other Sentinels, which the URL may omit. */
public record SentinelQuery(RedisUrl url, String shardKey) implements TopologyQuery {

  @Override
  public Credentials getCredentials() {
    return url.sentinelCredentials();
  }

  @Override
  public TopologyView execute(RespConnection connection, Endpoint reporter)
      throws IOException, RedisError {
    connection.write(newSentinelCommand("MYID"));
    connection.write(newSentinelCommand("GET-MASTER-ADDR-BY-NAME").add(url.primaryName()));
    connection.write(newSentinelCommand("SENTINELS").add(url.primaryName()));
    connection.flush();
    String reporterId = RespConnection.decodeText(requireNonNull(connection.read()));
    if (!(connection.read() instanceof List<?> primary)) {
      throw new RedisError.UnknownPrimaryName();
    }
    Map<String, Endpoint> voters = new HashMap<>(Map.of(reporterId, reporter));
    for (Object sentinel : (List<?>) requireNonNull(connection.read())) {
      List<String> fields = ((List<?>) sentinel).stream().map(RespConnection::decodeText).toList();
      voters.put(
          getField(fields, "runid"),
          parseEndpoint(getField(fields, "ip"), getField(fields, "port")));
    }
    Endpoint address =
        parseEndpoint(
            RespConnection.decodeText(primary.get(0)), RespConnection.decodeText(primary.get(1)));
    return new TopologyView(
        reporterId,
        voters,
        Map.of(shardKey, new TopologyView.Primary(address.toString(), address)));
  }

  /** A Sentinel that has restarted without its state knows of no others yet. */
  @Override
  public int getMinVoterCount() {
    return url.endpoints().size();
  }

  @Override
  public String getVoterLabel() {
    return "Sentinels";
  }

  /** A Sentinel never forgets another one by itself, so replaced ones still count as voters. */
  @Override
  public String describeFailedVoters(List<Endpoint> addresses) {
    return TopologyQuery.super.describeFailedVoters(addresses)
        + " If they have been replaced, remove them from the URL, and run SENTINEL RESET %s on each remaining Sentinel, 30 s apart."
            .formatted(url.primaryName());
  }

  private static RespCommand newSentinelCommand(String subcommand) {
    return new RespCommand(RespCommand.Name.SENTINEL).add(subcommand);
  }

  private static String getField(List<String> fields, String name) {
    return fields.get(fields.indexOf(name) + 1);
  }

  private static Endpoint parseEndpoint(String host, String port) {
    return new Endpoint(host, Integer.parseInt(port));
  }
}
