package dev.baton.redis;

import static java.util.stream.Collectors.joining;

import dev.baton.testkit.RedisGroup;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.chaos.Fault;
import dev.baton.testkit.chaos.FaultRandom;
import dev.baton.testkit.chaos.Network;
import dev.baton.testkit.chaos.Report;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;

/** The faults of primaries that have replicas, under Sentinel or in a Cluster. */
abstract class FailoverChaos extends ChaosServers {
  private static final Duration SHORT_FAILURE_TIMEOUT = Duration.ofSeconds(1);
  private static final Duration COMMAND_RETRY_DELAY = Duration.ofSeconds(6);

  private final RedisGroup group;
  private final List<Duration> promotionTimes = new ArrayList<>();

  FailoverChaos(RedisGroup group, Duration lease) {
    super(lease);
    this.group = group;
  }

  /** A primary that holds a contended name. */
  abstract RedisServer pickContendedPrimary(FaultRandom faultRandom);

  /** Sets how long a primary must be unresponsive before it is replaced. */
  abstract void setFailureTimeout(Duration timeout);

  /** Primaries and replicas. */
  final List<RedisServer> servers() {
    return group.servers();
  }

  @Override
  public final void awaitHealthy() {
    retry("healthy servers", group::awaitHealthy);
  }

  @Override
  public final void close() {
    group.close();
  }

  @Override
  public List<Fault> createFaults(Network network) {
    List<Fault> faults =
        new ArrayList<>(createServerFaults("primary", network, this::pickContendedPrimary));
    // A long suspension ends in a failover.
    faults.replaceAll(
        fault -> fault.kind().equals("primary suspended") ? fault.withDataLoss() : fault);
    faults.add(new Fault("primary killed and replaced", this::killUntilReplaced).withDataLoss());
    faults.add(
        new Fault("primary killed and replaced slowly", this::killUntilReplacedSlowly)
            .withDataLoss());
    faults.add(
        new Fault(
                "primary suspended, replaced and resumed",
                faultRandom ->
                    replacePrimary(
                        pickContendedPrimary(faultRandom),
                        faultRandom,
                        RedisServer::suspend,
                        RedisServer::resume))
            .withDataLoss());
    faults.add(
        new Fault(
                "primary partitioned from its peers",
                faultRandom ->
                    replacePrimary(
                        pickContendedPrimary(faultRandom),
                        faultRandom,
                        group::isolate,
                        group::rejoin))
            .withDataLoss());
    faults.add(
        new Fault(
                "primary isolated with some clients",
                faultRandom -> injectSplitBrain(network, faultRandom))
            .withDataLoss());
    faults.add(
        createNetworkFault(
            "clients each partitioned from some server", network, Network::partitionRandomly));
    faults.add(
        new Fault(
            "replica killed",
            faultRandom ->
                kill(
                    faultRandom.pick(awaitReplicas(pickContendedPrimary(faultRandom))),
                    faultRandom,
                    0.1,
                    1)));
    return faults;
  }

  private void killUntilReplaced(FaultRandom faultRandom) {
    replacePrimary(
        pickContendedPrimary(faultRandom),
        faultRandom,
        RedisServer::kill,
        ChaosServers::restartEmpty);
  }

  private void killUntilReplacedSlowly(FaultRandom faultRandom) {
    setFailureTimeout(lease.multipliedBy(faultRandom.random().nextInt(12, 20)).dividedBy(10));
    killUntilReplaced(faultRandom);
    setFailureTimeout(SHORT_FAILURE_TIMEOUT);
  }

  private void injectSplitBrain(Network network, FaultRandom faultRandom) {
    replacePrimary(
        pickContendedPrimary(faultRandom),
        faultRandom,
        primary -> {
          group.isolate(primary);
          network.partition(port -> port == primary.port(), faultRandom);
        },
        primary -> {
          // Past the new primary's grace, when both could grant.
          faultRandom.sleepLeases(1.2, 2);
          network.heal();
          group.rejoin(primary);
        });
  }

  /** Injects a fault into {@code primary}, and repairs it after a replica has been promoted. */
  final void replacePrimary(
      RedisServer primary,
      FaultRandom faultRandom,
      Consumer<RedisServer> inject,
      Consumer<RedisServer> repair) {
    List<RedisServer> candidates = awaitReplicas(primary);
    inject.accept(primary);
    awaitPromotion(candidates, () -> {});
    faultRandom.sleepLeases(0.1, 1.5);
    repair.accept(primary);
  }

  /** Repeats {@code command} until a candidate is promoted: Redis aborts a slow failover. */
  final void awaitPromotion(List<RedisServer> candidates, Runnable command) {
    long start = System.nanoTime();
    Callable<Boolean> promoted = () -> candidates.stream().anyMatch(Servers::isPrimary);
    retry("a failover")
        .until(() -> {
          if (!promoted.call()) {
            command.run();
            retry("a replica's promotion").atMost(COMMAND_RETRY_DELAY).until(promoted);
          }
          return true;
        });
    promotionTimes.add(Duration.ofNanos(System.nanoTime() - start));
  }

  /** Waits for at least one. Synchronized replicas share their primary's replication id. */
  final List<RedisServer> awaitReplicas(RedisServer primary) {
    return retry("a replica")
        .until(
            () -> {
              String id = getReplicationId(primary);
              return servers().stream()
                  .filter(
                      server -> !Servers.isPrimary(server) && getReplicationId(server).equals(id))
                  .toList();
            },
            replicas -> !replicas.isEmpty());
  }

  private static String getReplicationId(RedisServer server) {
    String info = (String) server.call("INFO", "replication");
    return info.lines().filter(line -> line.startsWith("master_replid:")).findAny().orElseThrow();
  }

  /** The URL option that routes one client through its own proxies. */
  static String createViaOption(List<RedisServer> servers, IntUnaryOperator proxiedPort) {
    return servers.stream()
        .map(server ->
            formatAddress(server.port())
                + "/"
                + formatAddress(proxiedPort.applyAsInt(server.port())))
        .collect(joining(",", "via=", ""));
  }

  @Override
  final Report run(Duration duration, long seed, Path logDirectory) throws IOException {
    setFailureTimeout(SHORT_FAILURE_TIMEOUT);
    Report report = super.run(duration, seed, logDirectory);
    long withinLeaseCount =
        promotionTimes.stream().filter(time -> time.compareTo(lease) < 0).count();
    System.out.printf(
        "replicas promoted: %d within the lease of %d ms, %d later%n",
        withinLeaseCount, lease.toMillis(), promotionTimes.size() - withinLeaseCount);
    return report;
  }
}
