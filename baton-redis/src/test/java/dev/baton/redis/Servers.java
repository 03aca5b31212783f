package dev.baton.redis;

import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static java.util.stream.Collectors.joining;

import dev.baton.testkit.RedisServer;
import java.util.List;
import java.util.Optional;

/** Builds URLs for groups of servers, and reads what Baton has stored on them. */
final class Servers {
  private Servers() {}

  static String joinAddresses(List<RedisServer> servers) {
    return servers.stream().map(RedisServer::address).collect(joining(","));
  }

  static String withOption(String url, String option) {
    return url.replaceFirst("#|$", (url.contains("?") ? "&" : "?") + option + "$0");
  }

  static boolean isPrimary(RedisServer server) {
    return ((List<?>) server.call("ROLE")).getFirst().equals("master");
  }

  static List<String> listHashes(RedisServer server) {
    return ((List<?>) server.call("KEYS", "baton:locks*")).stream().map(String::valueOf).toList();
  }

  /**
   * Returns the fields that start with {@code prefix}, in the hash of a server outside a Cluster.
   */
  static List<String> listFields(RedisServer server, String prefix) {
    return ((List<?>) server.call("HKEYS", "baton:locks"))
        .stream().map(String::valueOf).filter(field -> field.startsWith(prefix)).toList();
  }

  /** Returns the hash that contains the lock, if it has a holder or waiter on this primary. */
  static Optional<String> findHash(RedisServer server, String name) {
    return listHashes(server).stream()
        .filter(hash -> server.call("HGET", hash, "lock:" + name) != null)
        .findFirst();
  }

  /** Returns the number of holders and waiters of the lock on this primary. */
  static long countRequests(RedisServer server, String name) {
    return findHash(server, name)
        .map(hash -> (String) server.call("HGET", hash, "lock:" + name))
        .map(Servers::countRequests)
        .orElse(0L);
  }

  private static long countRequests(String lockValue) {
    String[] head = lockValue.split(",", -1);
    return head[0].equals("list")
        ? Long.parseLong(head[4]) + Long.parseLong(head[5])
        : lockValue.lines().count();
  }

  /** Ends the initial grace period of new servers, by deleting the field that marks it. */
  static void skipFirstGrace(String url, List<RedisServer> primaries) {
    Clients.builder(withOption(url, "grace=0")).lease(TEST_TIMEOUT).connect().close();
    for (RedisServer primary : primaries) {
      waitUntil(() -> !listHashes(primary).isEmpty());
      listHashes(primary).forEach(hash -> primary.call("HDEL", hash, "grace"));
    }
  }
}
