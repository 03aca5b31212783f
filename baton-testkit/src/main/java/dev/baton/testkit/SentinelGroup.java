package dev.baton.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import redis.clients.jedis.Jedis;

/** A primary, its replicas and three Sentinels that fail over after a second. */
public final class SentinelGroup extends RedisGroup {
  public static final String NAME = "main";

  private final List<RedisServer> servers;
  private final List<RedisServer> sentinels;

  private SentinelGroup(int replicas) {
    servers = addMembers(1 + replicas);
    sentinels = addMembers(3);
  }

  /** With two replicas. The arguments go to the servers and not to the Sentinels. */
  public static SentinelGroup start(String... extraArgs) {
    return start(2, List.of(extraArgs), List.of());
  }

  /** Returns once it is healthy. */
  public static SentinelGroup start(
      int replicas, List<String> serverArgs, List<String> sentinelArgs) {
    return ServerStarter.startOrClose(
        () -> new SentinelGroup(replicas),
        group -> group.launchAll(serverArgs, sentinelArgs),
        SentinelGroup::close);
  }

  @Override
  public String url() {
    return "redis-sentinel://" + joinAddresses(sentinels) + "#" + NAME;
  }

  @Override
  public List<RedisServer> servers() {
    return servers;
  }

  public List<RedisServer> sentinels() {
    return sentinels;
  }

  /** The server that most of the reachable Sentinels name now. It may be dead. */
  public RedisServer primary() {
    List<RedisServer> votes =
        filterReachable(sentinels).stream().map(this::getPrimaryReportedBy).toList();
    return votes.stream()
        .max(Comparator.comparingInt(server -> Collections.frequency(votes, server)))
        .orElseThrow(() -> new IllegalStateException("No Sentinel is reachable"));
  }

  @Override
  void assertHealthy() {
    RedisServer primary = primary();
    assertThat(filterReachable(servers)).contains(primary);
    assertThat((String) primary.call("INFO", "replication")).contains("role:master");
    List<RedisServer> replicas = exclude(primary, filterReachable(servers));
    replicas.forEach(replica -> assertReplicates(replica, primary));
    for (RedisServer sentinel : filterReachable(sentinels)) {
      try (Jedis jedis = sentinel.connect()) {
        assertSeen(List.of(jedis.sentinelMaster(NAME)), List.of(primary), "master");
        assertSeen(jedis.sentinelReplicas(NAME), replicas, "slave");
        assertSeen(
            jedis.sentinelSentinels(NAME),
            exclude(sentinel, filterReachable(sentinels)),
            "sentinel");
      }
    }
  }

  private static void assertSeen(
      List<Map<String, String>> view, List<RedisServer> members, String flags) {
    for (RedisServer member : members) {
      assertThat(view)
          .filteredOn(seen -> String.valueOf(member.port()).equals(seen.get("port")))
          .singleElement()
          .satisfies(seen -> {
            // Valkey goes on showing a Sentinel's vote against a primary that has been
            // replaced.
            assertThat(seen.get("flags")).isIn(flags, flags + ",master_down");
            assertThat(seen.get("runid")).isNotEmpty();
            assertThat(seen).doesNotContainEntry("master-link-status", "err");
          });
    }
  }

  private RedisServer getPrimaryReportedBy(RedisServer sentinel) {
    List<?> address = (List<?>) sentinel.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME);
    return servers.stream()
        .filter(server -> address.contains(String.valueOf(server.port())))
        .findFirst()
        .orElseThrow();
  }

  private void launchAll(List<String> serverArgs, List<String> sentinelArgs) {
    RedisServer primary = servers.get(0);
    launchServer(primary, "", serverArgs);
    for (RedisServer replica : exclude(primary, servers)) {
      launchServer(replica, "replicaof " + hostAndPort(primary) + "\n", serverArgs);
    }
    for (RedisServer sentinel : sentinels) {
      launch(sentinel, createSentinelConfig(sentinel, primary), sentinelArgs, "--sentinel");
    }
    awaitHealthy();
  }

  /** Names every other member, which a Sentinel would take seconds to discover. */
  private String createSentinelConfig(RedisServer sentinel, RedisServer primary) {
    StringBuilder settings =
        new StringBuilder(
            """
            sentinel myid %4$s
            sentinel monitor %1$s %2$s 2
            sentinel down-after-milliseconds %1$s 1000
            sentinel failover-timeout %1$s 3000
            sentinel parallel-syncs %1$s 9
            sentinel auth-user %1$s %3$s
            sentinel auth-pass %1$s %3$s
            sentinel sentinel-user %3$s
            sentinel sentinel-pass %3$s
            """
                .formatted(NAME, hostAndPort(primary), getPeerUser(sentinel), sentinel.id()));
    for (RedisServer replica : exclude(primary, servers)) {
      settings.append("sentinel known-replica %s %s\n".formatted(NAME, hostAndPort(replica)));
    }
    for (RedisServer other : exclude(sentinel, sentinels)) {
      settings.append(
          "sentinel known-sentinel %s %s %s\n".formatted(NAME, hostAndPort(other), other.id()));
    }
    return settings.toString();
  }

  private static String hostAndPort(RedisServer member) {
    return RedisServer.HOST + " " + member.port();
  }

  private static List<RedisServer> exclude(RedisServer excluded, List<RedisServer> members) {
    return members.stream().filter(member -> !member.equals(excluded)).toList();
  }
}
