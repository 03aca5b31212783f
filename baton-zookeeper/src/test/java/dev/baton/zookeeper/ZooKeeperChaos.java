package dev.baton.zookeeper;

import static java.util.stream.Collectors.joining;

import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.ZooKeeperEnsemble;
import dev.baton.testkit.ZooKeeperServer;
import dev.baton.testkit.chaos.ChaosRun;
import dev.baton.testkit.chaos.Fault;
import dev.baton.testkit.chaos.FaultRandom;
import dev.baton.testkit.chaos.Network;
import dev.baton.testkit.chaos.Report;
import dev.baton.testkit.chaos.Topology;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** The chaos test on three servers, which {@code scripts/chaos --store zookeeper} runs. */
final class ZooKeeperChaos implements Topology, AutoCloseable {
  private static final Duration LEASE = Duration.ofSeconds(2);

  private final ZooKeeperEnsemble ensemble = ZooKeeperEnsemble.start(3);

  /** Takes the store's name, minutes, a seed, and an empty output directory. */
  public static void main(String[] args) throws IOException {
    Duration duration = Duration.ofMinutes(Long.parseLong(args[1]));
    Report report;
    try (ZooKeeperChaos servers = new ZooKeeperChaos()) {
      report = servers.run(duration, Long.parseLong(args[2]), Path.of(args[3]));
    }
    System.exit(report.violations().isEmpty() ? 0 : 1);
  }

  private Report run(Duration duration, long seed, Path outputDirectory) throws IOException {
    Report report = new ChaosRun(this, LEASE, seed).run(duration, outputDirectory);
    System.out.print(report);
    return report;
  }

  @Override
  public String url(IntUnaryOperator proxyPort) {
    return ensemble.ports().stream()
        .map(port -> "127.0.0.1:" + proxyPort.applyAsInt(port))
        .collect(joining(",", "zookeeper://", ""));
  }

  @Override
  public List<Fault> createFaults(Network network) {
    return List.of(
        new Fault("leader killed", faultRandom -> kill(List.of(ensemble.leader()), faultRandom)),
        new Fault(
            "follower killed",
            faultRandom -> kill(faultRandom.pickDistinct(ensemble.followers(), 1), faultRandom)),
        new Fault(
            "majority killed",
            faultRandom -> kill(faultRandom.pickDistinct(ensemble.servers(), 2), faultRandom)),
        new Fault("all servers killed", faultRandom -> kill(ensemble.servers(), faultRandom)),
        new Fault(
            "leader suspended", faultRandom -> suspend(List.of(ensemble.leader()), faultRandom)),
        new Fault(
            "follower suspended",
            faultRandom -> suspend(faultRandom.pickDistinct(ensemble.followers(), 1), faultRandom)),
        new Fault("all servers suspended", faultRandom -> suspend(ensemble.servers(), faultRandom)),
        new Fault(
            "follower partitioned with some clients",
            faultRandom -> {
              ZooKeeperServer follower = faultRandom.pick(ensemble.followers());
              partitionServer(network, follower, List.of(follower), faultRandom);
            }),
        new Fault(
            "leader partitioned with some clients",
            faultRandom ->
                partitionServer(network, ensemble.leader(), ensemble.followers(), faultRandom)));
  }

  @Override
  public void awaitHealthy() {
    ensemble.awaitHealthy();
  }

  @Override
  public void close() {
    ensemble.close();
  }

  private static void kill(List<ZooKeeperServer> servers, FaultRandom faultRandom) {
    servers.forEach(ZooKeeperServer::kill);
    faultRandom.sleepLeases(0, 1);
    servers.forEach(ZooKeeperServer::restart);
  }

  private static void suspend(List<ZooKeeperServer> servers, FaultRandom faultRandom) {
    servers.forEach(ZooKeeperServer::suspend);
    faultRandom.sleepLeases(0.2, 2.5);
    servers.forEach(ZooKeeperServer::resume);
  }

  /**
   * Lets some clients reach only {@code isolatedServer}, and disconnects {@code followers} from the
   * leader.
   */
  private void partitionServer(
      Network network,
      ZooKeeperServer isolatedServer,
      List<ZooKeeperServer> followers,
      FaultRandom faultRandom) {
    List<FaultProxy> links = followers.stream().map(ensemble::linkToLeader).toList();
    network.partition(port -> port == isolatedServer.port(), faultRandom);
    links.forEach(FaultProxy::partition);
    faultRandom.sleepLeases(1.2, 2.5);
    links.forEach(FaultProxy::heal);
    network.heal();
  }
}
