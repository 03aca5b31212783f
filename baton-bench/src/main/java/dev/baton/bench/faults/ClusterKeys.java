package dev.baton.bench.faults;

import dev.baton.bench.clients.TryLockClient;
import dev.baton.testkit.RedisCluster;
import dev.baton.testkit.RedisServer;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import redis.clients.jedis.util.JedisClusterCRC16;

/** Finds where a library stores its locks in a Cluster, so that a fault can affect them. */
record ClusterKeys(RedisCluster cluster, TryLockClient client) {
  private static final int MAX_CANDIDATES = 1000;

  /** Returns a lazy stream of unused names that are stored in the slot of {@code key}. */
  Stream<String> findNamesInSlotOf(String key) {
    int slot = JedisClusterCRC16.getSlot(key);
    return IntStream.range(0, MAX_CANDIDATES)
        .mapToObj(number -> "{stock}" + number + "fresh")
        .filter(name -> JedisClusterCRC16.getSlot(findKey(name)) == slot);
  }

  /** Acquires the lock briefly, to find the key in which the library stores it. */
  String findKey(String name) {
    TryLockClient.Grant grant = AcquirePoller.acquireWithRetry(client, name);
    try {
      for (RedisServer primary : cluster.primaries()) {
        for (Object key : (List<?>) primary.call("KEYS", "*")) {
          if (containsName(primary, key.toString(), name)) {
            return key.toString();
          }
        }
      }
      throw new IllegalStateException("No key contains the lock " + name);
    } finally {
      grant.release().run();
    }
  }

  /** Moves the slot of {@code key} to another primary. */
  static void moveSlot(RedisCluster cluster, String key) {
    RedisServer from = cluster.primaryOf(key);
    RedisServer to =
        cluster.primaries().stream().filter(node -> !node.equals(from)).findFirst().orElseThrow();
    cluster.moveSlot(JedisClusterCRC16.getSlot(key), to, () -> {});
  }

  private static boolean containsName(RedisServer server, String key, String name) {
    return key.contains(name)
        || ("hash".equals(server.call("TYPE", key))
            && String.valueOf(server.call("HGETALL", key)).contains(name));
  }
}
