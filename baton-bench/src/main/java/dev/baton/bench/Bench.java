package dev.baton.bench;

import dev.baton.bench.faults.Fault;
import dev.baton.bench.faults.RecoveryComparison.Topology;
import dev.baton.bench.stalls.LatencyScenario;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command line of {@code scripts/bench}. */
@Command(
    name = "scripts/bench",
    sortOptions = false,
    subcommands = {
      ScalabilitySuite.class,
      IdleCostCommand.class,
      FaultsCommand.class,
      RecoveryCommand.class,
      ScriptLatencyCommand.class,
      SoakCommand.class,
      StartupCommand.class
    },
    description = "Compares Baton with other lock libraries, and prints a Markdown report.")
public final class Bench implements Callable<Integer> {
  @Mixin Options options = new Options();

  @Mixin StoreOption storeOption = new StoreOption();

  @Option(
      names = "--chart",
      paramLabel = "FILE",
      description = "Also draws the throughput as an SVG bar chart.")
  @Nullable Path chart;

  @Option(
      names = "--baseline",
      paramLabel = "DIRECTORY",
      description =
          "Compares Baton with the jars of another built checkout, instead of other libraries."
              + " --workloads may then also name those of shapes and primitives.")
  @Nullable Path baselineCheckout;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Shows this help.")
  boolean help;

  public static void main(String[] args) {
    System.exit(createCommandLine().execute(args));
  }

  static CommandLine createCommandLine() {
    return new CommandLine(new Bench())
        .registerConverter(Workload.class, text -> EnumNames.parse(Workload.class, text))
        .registerConverter(Library.class, text -> EnumNames.parse(Library.class, text))
        .registerConverter(Store.class, text -> EnumNames.parse(Store.class, text))
        .registerConverter(Topology.class, text -> EnumNames.parse(Topology.class, text))
        .registerConverter(Fault.class, text -> EnumNames.parse(Fault.class, text))
        .registerConverter(
            LatencyScenario.class, text -> EnumNames.parse(LatencyScenario.class, text))
        .setExecutionStrategy(Bench::execute)
        .setExecutionExceptionHandler((failure, command, parsed) -> {
          command
              .getErr()
              .println(
                  "The benchmark failed: "
                      + Objects.requireNonNullElse(failure.getMessage(), failure));
          return 1;
        });
  }

  private static int execute(CommandLine.ParseResult parsed) {
    if (parsed.hasSubcommand() && !parsed.matchedOptions().isEmpty()) {
      throw new CommandLine.ParameterException(
          parsed.commandSpec().commandLine(),
          "Put the options after '" + parsed.subcommand().commandSpec().name() + "'");
    }
    return new CommandLine.RunLast().execute(parsed);
  }

  @Override
  public Integer call() throws IOException {
    if (chart != null) {
      Chart.checkWritable(chart);
    }
    Suite suite;
    Results results;
    if (baselineCheckout == null) {
      suite = storeOption.store.suite();
      results = compare(suite, options);
    } else {
      suite = Suite.againstBaseline(storeOption.store, options.workloads);
      results = compareWithBaseline(suite, Baseline.find(baselineCheckout));
    }
    if (chart != null) {
      Files.writeString(chart, new Chart(suite, results).toSvg());
    }
    return 0;
  }

  private Results compareWithBaseline(Suite suite, Baseline baseline) {
    if (!options.libraries.isEmpty()) {
      throw new IllegalArgumentException(
          "--libraries cannot be combined with --baseline, but was " + options.libraries);
    }
    Comparison.Outcome outcome = new Comparison(suite, options, baseline).run();
    System.out.print(
        new BaselineReport(suite, outcome.results()).toMarkdown() + outcome.conditions());
    System.out.println("- Baseline: " + baseline.checkout());
    return outcome.results();
  }

  private static Results compare(Suite suite, Options selected) {
    Comparison.Outcome outcome = new Comparison(suite, selected).run();
    System.out.print(new Report(suite, outcome.results()).toMarkdown() + outcome.conditions());
    return outcome.results();
  }

  @Command(
      name = "primitives",
      sortOptions = false,
      description =
          "Compares read-write locks, semaphores, several names, leaders and run-once jobs with Redisson.")
  void comparePrimitives(@Mixin Options selected) {
    compare(RedisSuites.primitives(), selected);
  }

  @Command(
      name = "interfaces",
      sortOptions = false,
      description = "Compares @WithLock, the Lock view and withLockAsync with acquire.")
  void compareInterfaces(@Mixin Options selected, @Mixin StoreOption storeOption) {
    compare(Suite.interfaces(storeOption.store::deploy), selected);
  }
}
