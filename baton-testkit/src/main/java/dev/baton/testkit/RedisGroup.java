package dev.baton.testkit;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import redis.clients.jedis.exceptions.JedisException;

/**
 * Redis processes that connect to each other. Each authenticates as its own user, so it can be
 * isolated while clients stay connected, and a client password needs no further settings.
 */
public abstract class RedisGroup implements AutoCloseable {
  private final List<RedisServer> members = new CopyOnWriteArrayList<>();
  private final Set<RedisServer> isolated = ConcurrentHashMap.newKeySet();

  RedisGroup() {}

  /** The URL for Baton, without a password. */
  public abstract String url();

  /** The processes that hold data, in whatever role they now have. */
  public abstract List<RedisServer> servers();

  /**
   * Returns once the members agree on the primaries and the replicas are in sync. Members that are
   * killed, suspended or isolated are ignored, and none of them may still be a primary.
   */
  public final void awaitHealthy() {
    ServerStarter.awaitStartup("a healthy " + url())
        .ignoreExceptionsInstanceOf(JedisException.class)
        .untilAsserted(this::assertHealthy);
  }

  /** Partitions {@code member} from all other members. Clients can still reach it. */
  public final void isolate(RedisServer member) {
    isolated.add(member);
    applyPartition();
  }

  public final void rejoin(RedisServer member) {
    isolated.remove(member);
    applyPartition();
  }

  @Override
  public void close() {
    members.forEach(RedisServer::close);
  }

  abstract void assertHealthy();

  void applyPartition() {
    members.stream().filter(RedisServer::isRunning).forEach(this::applyAccessRules);
  }

  final boolean isIsolated(RedisServer member) {
    return isolated.contains(member);
  }

  final List<RedisServer> filterReachable(List<RedisServer> candidates) {
    return candidates.stream().filter(member -> member.isRunning() && !isIsolated(member)).toList();
  }

  /** Adds members that have yet to be configured and launched. */
  final List<RedisServer> addMembers(int count) {
    List<RedisServer> added = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      RedisServer member = RedisServer.createMember(this::applyAccessRules);
      members.add(member);
      added.add(member);
    }
    return List.copyOf(added);
  }

  final void launchServer(RedisServer server, String settings, List<String> extraArgs) {
    String replication =
        """
        masteruser %1$s
        masterauth %1$s
        repl-diskless-sync yes
        repl-diskless-sync-delay 0
        rdb-del-sync-files yes
        """
            .formatted(getPeerUser(server));
    launch(server, replication + settings, extraArgs);
  }

  /**
   * Puts all options in the file, because Redis rejects a user that is also on the command line.
   */
  final void launch(RedisServer member, String settings, List<String> extraArgs, String... flags) {
    StringBuilder config = new StringBuilder(settings).append(formatUserRule(RedisServer.ADMIN));
    members.forEach(peer -> config.append(formatUserRule(getPeerUser(peer))));
    for (String arg : extraArgs) {
      config.append(arg.startsWith("--") ? "\n" + arg.substring(2) : " " + quote(arg));
    }
    member.launchWith(config + "\n", flags);
  }

  /** Returns the user name of {@code member}, which is also its password. */
  static String getPeerUser(RedisServer member) {
    return "peer-" + member.port();
  }

  static String joinAddresses(List<RedisServer> candidates) {
    return candidates.stream().map(RedisServer::address).collect(joining(","));
  }

  static void assertReplicates(RedisServer replica, RedisServer primary) {
    assertThat((String) replica.call("INFO", "replication"))
        .contains("master_port:" + primary.port(), "master_link_status:up");
    String replicas = (String) primary.call("INFO", "replication");
    if (replicas.contains(",port=0,")) {
      // A replica that rejoins during its handshake never reports its port.
      primary.call("CLIENT", "KILL", "TYPE", "replica");
    }
    assertThat(replicas).contains("port=" + replica.port() + ",state=online");
  }

  /** A Sentinel that reconfigures a server drops its clients, even in the middle of a command. */
  private void applyAccessRules(RedisServer member) {
    ServerStarter.awaitStartup("the access rules of " + member.address())
        .ignoreExceptionsInstanceOf(JedisException.class)
        .untilAsserted(() -> setPeerPermissions(member));
  }

  private void setPeerPermissions(RedisServer member) {
    for (RedisServer peer : members) {
      boolean partitioned = isIsolated(member) || isIsolated(peer);
      member.call("ACL", "SETUSER", getPeerUser(peer), partitioned ? "-@all" : "+@all");
      if (partitioned) {
        member.call("CLIENT", "KILL", "USER", getPeerUser(peer));
      }
    }
  }

  private static String formatUserRule(String name) {
    return "user %1$s on >%1$s ~* &* +@all\n".formatted(name);
  }

  private static String quote(String arg) {
    return '"' + arg.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + '"';
  }
}
