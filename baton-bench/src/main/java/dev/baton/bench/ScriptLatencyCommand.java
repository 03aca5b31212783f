package dev.baton.bench;

import static dev.baton.bench.ScriptTimes.formatMillis;
import static dev.baton.bench.Table.formatCount;
import static dev.baton.bench.Table.formatNumber;

import dev.baton.Baton;
import dev.baton.bench.stalls.LatencyFixture;
import dev.baton.bench.stalls.LatencyScenario;
import dev.baton.testkit.RedisServer;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command line and the report of {@code scripts/bench stalls}. */
@Command(
    name = "stalls",
    sortOptions = false,
    description = "Finds the longest script calls on Redis, with very many locks and clients.")
final class ScriptLatencyCommand implements Runnable {
  private static final long TARGET_MICROS = 5000;

  @Option(
      names = "--situations",
      split = ",",
      paramLabel = "NAME",
      description = "Some of: ${COMPLETION-CANDIDATES}. Default: all.")
  List<LatencyScenario> scenarios = new ArrayList<>();

  @Option(
      names = "--locks",
      paramLabel = "COUNT",
      converter = PositiveNumberConverter.ForInteger.class,
      description = "Locks of one client. Default: ${DEFAULT-VALUE}.")
  int lockCount = 100_000;

  @Option(
      names = "--sharers",
      paramLabel = "COUNT",
      converter = PositiveNumberConverter.ForInteger.class,
      description = "Readers or permits on one name. Default: ${DEFAULT-VALUE}.")
  int sharedHolderCount = 10_000;

  @Option(
      names = "--clients",
      paramLabel = "COUNT",
      converter = PositiveNumberConverter.ForInteger.class,
      description = "Clients that queue for one name. Default: ${DEFAULT-VALUE}.")
  int clientCount = 300;

  private final Table table =
      new Table(
          "Situation",
          "Step",
          "Script calls",
          "Mean, ms",
          "2nd longest, ms",
          "Longest, ms",
          "Over 5 ms",
          "Result");

  @Override
  public void run() {
    // Otherwise thousands of leases would each log their loss. The exception names the cause.
    System.setProperty("org.slf4j.simpleLogger.log.dev.baton", "error");
    System.err.println("Connecting, and waiting for the grace period of an empty Redis");
    try (RedisServer server = SlowLog.startServer();
        Baton baton = Baton.connect(server.url())) {
      SlowLog log = new SlowLog(List.of(server));
      String environment = Environment.describe(RedisServers.readVersion(server), List.of());
      try {
        for (LatencyScenario scenario :
            Options.select(scenarios, List.of(LatencyScenario.values()))) {
          LatencyFixture.Meter meter =
              (step, action) -> {
                System.err.println(scenario + ": " + step);
                log.reset();
                boolean finished = false;
                try {
                  action.run();
                  finished = true;
                } finally {
                  addRow(scenario, step, log.read(), finished);
                }
              };
          scenario.run(
              new LatencyFixture(server, baton, meter), lockCount, sharedHolderCount, clientCount);
        }
      } finally {
        System.out.print(table + environment);
      }
    }
  }

  private void addRow(LatencyScenario scenario, String step, ScriptTimes times, boolean finished) {
    long slowCallCount = times.countOver(TARGET_MICROS);
    table.add(
        scenario.toString(),
        step,
        formatCount(times.calls()),
        formatNumber(times.meanMillis(), 2),
        formatMillis(times.getLongestAfterSkipping(1)),
        formatMillis(times.getLongestAfterSkipping(0)),
        formatCount(slowCallCount),
        finished ? Table.formatResult(slowCallCount == 0) : "**failed**");
  }
}
