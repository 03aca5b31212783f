package dev.baton.bench;

import dev.baton.bench.faults.RecoveryComparison;
import dev.baton.bench.faults.RecoveryComparison.Topology;
import dev.baton.testkit.RedisServer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.redisson.Redisson;
import org.springframework.integration.jdbc.lock.JdbcLockRegistry;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command line of {@code scripts/bench recovery}. */
@Command(
    name = "recovery",
    sortOptions = false,
    description =
        "Shows the longest stall in restarts and failovers, beside Redisson and JdbcLockRegistry.")
final class RecoveryCommand implements Callable<Integer> {
  @Option(
      names = "--stores",
      split = ",",
      paramLabel = "NAME",
      description = "Some of: ${COMPLETION-CANDIDATES}. Default: all.")
  List<Topology> topologies = new ArrayList<>();

  @Option(
      names = "--baseline",
      paramLabel = "DIRECTORY",
      description = "Another built checkout, whose connect() is measured too.")
  @Nullable Path baselineCheckout;

  @Override
  public Integer call() throws InterruptedException {
    Baseline baseline = baselineCheckout == null ? null : Baseline.find(baselineCheckout);
    List<Topology> selected = Options.select(topologies, List.of(Topology.values()));
    RecoveryComparison comparison = RecoveryComparison.run(selected);
    System.out.print(comparison.toMarkdown());
    List<Store> connectStores = new ArrayList<>();
    if (selected.contains(Topology.REDIS)) {
      connectStores.add(Store.REDIS);
    }
    if (selected.contains(Topology.POSTGRESQL)) {
      connectStores.add(Store.POSTGRESQL);
    }
    System.out.print(ConnectTimes.measure(connectStores, baseline));
    try (RedisServer server = RedisServer.start()) {
      System.out.print(
          Environment.describe(
              RedisServers.readVersion(server), List.of(Redisson.class, JdbcLockRegistry.class)));
    }
    return comparison.hasLostLease() ? 1 : 0;
  }
}
