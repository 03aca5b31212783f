package dev.baton.redis;

import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import dev.baton.testkit.RedisServer;
import dev.baton.testkit.chaos.ChaosRun;
import dev.baton.testkit.chaos.ClockFaults;
import dev.baton.testkit.chaos.Fault;
import dev.baton.testkit.chaos.FaultRandom;
import dev.baton.testkit.chaos.Network;
import dev.baton.testkit.chaos.Report;
import dev.baton.testkit.chaos.Topology;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import org.awaitility.core.ConditionFactory;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.params.RestoreParams;

/** What the chaos runs on all Redis topologies share. */
abstract class ChaosServers implements Topology, AutoCloseable {
  private static final Duration REPAIR_TIMEOUT = Duration.ofMinutes(3);

  final Duration lease;

  ChaosServers(Duration lease) {
    this.lease = lease;
  }

  @Override
  public abstract void close();

  Report run(Duration duration, long seed, Path logDirectory) throws IOException {
    Report report = new ChaosRun(this, lease, seed).run(duration, logDirectory);
    System.out.print(report);
    return report;
  }

  /** The faults of one server that holds locks. The kinds start with {@code role}. */
  static List<Fault> createServerFaults(
      String role, Network network, Function<FaultRandom, RedisServer> targetSelector) {
    List<Fault> faults = new ArrayList<>(ClockFaults.create(network, targetSelector));
    // A Cluster node's failure detector uses the wall clock, so a step can cause a failover.
    faults.replaceAll(Fault::withDataLoss);
    Collections.addAll(
        faults,
        new Fault(
            role + " suspended",
            faultRandom -> suspend(targetSelector.apply(faultRandom), faultRandom, 0.2, 1.5)),
        new Fault(
                role + " restarted empty",
                faultRandom -> kill(targetSelector.apply(faultRandom), faultRandom, 0, 0.8))
            .withDataLoss(),
        new Fault(
                role + " restarted from an old snapshot",
                faultRandom -> {
                  RedisServer server = targetSelector.apply(faultRandom);
                  retry("a snapshot", () -> server.call("SAVE"));
                  faultRandom.sleepLeases(0.1, 1);
                  server.kill();
                  faultRandom.sleepLeases(0, 0.8);
                  retry("a restart", server::restart);
                })
            .withDataLoss(),
        new Fault(
                role + " flushed",
                faultRandom ->
                    retry("a flush", () -> targetSelector.apply(faultRandom).call("FLUSHALL")))
            .withDataLoss(),
        new Fault(
                role + " rolled back",
                faultRandom ->
                    retry(
                        "a rollback",
                        () -> rollBack(targetSelector.apply(faultRandom), faultRandom)))
            .withDataLoss(),
        new Fault(
            "script cache flushed",
            faultRandom -> targetSelector.apply(faultRandom).call("SCRIPT", "FLUSH")));
    return faults;
  }

  /** The dumps are older than a lease, so they lack an acknowledged call of every valid session. */
  private static void rollBack(RedisServer server, FaultRandom faultRandom) {
    try (Jedis jedis = new Jedis("127.0.0.1", server.port(), 30_000)) {
      Map<String, byte[]> dumps = new HashMap<>();
      jedis.keys("*").forEach(key -> dumps.put(key, jedis.dump(key)));
      faultRandom.sleepLeases(1.2, 2);
      dumps.forEach((key, dump) -> jedis.restore(key, 0, dump, new RestoreParams().replace()));
    }
  }

  static Fault createNetworkFault(
      String kind, Network network, BiConsumer<Network, FaultRandom> inject) {
    return new Fault(
        kind,
        faultRandom -> {
          inject.accept(network, faultRandom);
          faultRandom.sleepLeases(0.5, 3);
          network.heal();
        });
  }

  static void suspend(
      RedisServer server, FaultRandom faultRandom, double minLeases, double maxLeases) {
    server.suspend();
    faultRandom.sleepLeases(minLeases, maxLeases);
    server.resume();
  }

  static void kill(
      RedisServer server, FaultRandom faultRandom, double minLeases, double maxLeases) {
    server.kill();
    faultRandom.sleepLeases(minLeases, maxLeases);
    restartEmpty(server);
  }

  static void restartEmpty(RedisServer killed) {
    try {
      // Replication writes snapshots too.
      Files.deleteIfExists(killed.dir().resolve("dump.rdb"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    retry("a restart", killed::restart);
  }

  /**
   * Repeats {@code step} until it succeeds: on a busy machine, servers also fail over
   * spontaneously.
   */
  static void retry(String description, Runnable step) {
    retry(description)
        .until(() -> {
          step.run();
          return true;
        });
  }

  static ConditionFactory retry(String description) {
    return await(description)
        .dontCatchUncaughtExceptions()
        .ignoreExceptions()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .atMost(REPAIR_TIMEOUT);
  }

  static String formatAddress(int port) {
    return "127.0.0.1:" + port;
  }

  static String joinAddresses(List<RedisServer> servers, IntUnaryOperator port) {
    return servers.stream()
        .map(server -> formatAddress(port.applyAsInt(server.port())))
        .collect(joining(","));
  }
}
