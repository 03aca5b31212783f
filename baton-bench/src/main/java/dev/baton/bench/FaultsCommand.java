package dev.baton.bench;

import dev.baton.bench.faults.Fault;
import dev.baton.bench.faults.FaultComparison;
import dev.baton.testkit.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command line of {@code scripts/bench faults}. */
@Command(
    name = "faults",
    sortOptions = false,
    description = "Shows which libraries allow two holders under faults, and their downtime.")
final class FaultsCommand implements Callable<Integer> {
  @Option(
      names = {"-f", "--faults"},
      split = ",",
      paramLabel = "NAME",
      description = "Some of: ${COMPLETION-CANDIDATES}. Default: all.")
  List<Fault> faults = new ArrayList<>();

  @Override
  public Integer call() throws InterruptedException {
    String environment;
    try (RedisServer server = RedisServer.start()) {
      environment =
          Environment.describe(RedisServers.readVersion(server), RedisDeployment.LIBRARIES);
    }
    FaultComparison comparison =
        FaultComparison.run(Options.select(faults, List.of(Fault.values())));
    System.out.print(comparison.toMarkdown() + environment);
    return comparison.isComplete() ? 0 : 1;
  }
}
