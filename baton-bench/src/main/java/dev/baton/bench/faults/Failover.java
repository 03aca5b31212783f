package dev.baton.bench.faults;

import static org.awaitility.Awaitility.await;

import dev.baton.bench.RedisServers;
import dev.baton.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.util.JedisClusterHashTag;

/** The crash of a primary whose replicas have not received its last writes. */
final class Failover {
  /** The state of replication before the grant. A library that sends WAIT can distinguish them. */
  enum ReplicationFault {
    /** The primary knows that it has no replica. */
    DOWN,
    /** The primary still counts its replicas, but they read nothing. */
    STALLED
  }

  private static final int PADDING_BYTES = 16 << 20;

  private final ReplicationFault replicationFault;
  private final List<Runnable> failoverSteps = new ArrayList<>();

  Failover(ReplicationFault replicationFault) {
    this.replicationFault = replicationFault;
  }

  /**
   * @param servers holds the primary's replicas, and may hold others
   * @param key any key that belongs to the primary
   */
  void stopReplication(RedisServer primary, List<RedisServer> servers, String key) {
    String port = String.valueOf(primary.port());
    List<RedisServer> replicas =
        servers.stream()
            .filter(server ->
                port.equals(
                    RedisServers.readInfo(server, "replication").getProperty("master_port")))
            .toList();
    if (replicas.isEmpty()) {
      throw new IllegalStateException("The primary has no replica; is the machine overloaded?");
    }
    failoverSteps.add(primary::kill);
    if (replicationFault == ReplicationFault.DOWN) {
      replicas.forEach(this::invalidatePassword);
      primary.call("CLIENT", "KILL", "TYPE", "replica");
    } else {
      replicas.forEach(RedisServer::suspend);
      replicas.forEach(replica -> failoverSteps.add(replica::resume));
      // Fills the socket buffers. Otherwise a replica would read the grant when it resumes.
      String padding = "{" + JedisClusterHashTag.getHashTag(key) + "}padding";
      primary.call("SET", padding, "x".repeat(PADDING_BYTES));
    }
  }

  /** Kills the primary, and lets its replicas work again. */
  void killPrimary() {
    // A Sentinel that reconfigures a server drops its clients, even in the middle of a step.
    for (Runnable step : failoverSteps) {
      await("a step of the failover")
          .dontCatchUncaughtExceptions()
          .pollInSameThread()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(10))
          .ignoreException(JedisConnectionException.class)
          .untilAsserted(step::run);
    }
  }

  private void invalidatePassword(RedisServer replica) {
    String password = ((List<?>) replica.call("CONFIG", "GET", "masterauth")).get(1).toString();
    replica.call("CONFIG", "SET", "masterauth", "wrong");
    failoverSteps.add(() -> replica.call("CONFIG", "SET", "masterauth", password));
  }
}
