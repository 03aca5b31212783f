package dev.baton.bench;

import dev.baton.testkit.ChildProcess;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Measures the time from start to exit of the command-line tool. */
@Command(
    name = "startup",
    sortOptions = false,
    description = "Times baton run and baton ls, baton --help and an empty JVM.")
final class StartupCommand implements Runnable {
  private static final String JAVA =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();

  @Option(
      names = "--store",
      split = ",",
      paramLabel = "NAME",
      description = "Some of: ${COMPLETION-CANDIDATES}. Default: all.")
  List<Store> stores = new ArrayList<>();

  @Option(
      names = {"-r", "--rounds"},
      converter = PositiveNumberConverter.ForInteger.class,
      description = "Rounds to take the median of. Default: ${DEFAULT-VALUE}.")
  int rounds = 5;

  /** The main class of the empty JVM. */
  public static final class EmptyMain {
    private EmptyMain() {}

    public static void main(String[] args) {}
  }

  @Override
  public void run() {
    Path root = Path.of(System.getProperty("baton.root", "."));
    Path jar = root.resolve("baton-cli/target/baton.jar");
    if (!Files.isRegularFile(jar)) {
      throw new IllegalStateException(jar + " is missing. scripts/bench startup builds it");
    }
    String classes = root.resolve("baton-bench/target/classes").toString();
    Map<String, List<String>> commands = new LinkedHashMap<>();
    commands.put("Empty JVM", List.of(JAVA, "-cp", classes, EmptyMain.class.getName()));
    for (String arguments : List.of("--help", "ls", "run job -- true")) {
      commands.put(
          "`" + arguments + "`",
          Stream.concat(
                  Stream.of(JAVA, "-jar", jar.toString()), Stream.of(arguments.split(" ", -1)))
              .toList());
    }
    Table table =
        new Table(Stream.concat(Stream.of("Median, ms"), commands.keySet().stream()).toList());
    List<String> descriptions = new ArrayList<>();
    for (Store store : Options.select(stores, List.of(Store.values()))) {
      System.err.println("Starting " + store + ", and waiting for any grace period");
      try (Deployment deployment = store.deploy()) {
        List<String> medians =
            measureMedianMillis(
                List.copyOf(commands.values()), deployment.url(Workload.Distance.NEAR));
        table.add(Stream.concat(Stream.of(store.toString()), medians.stream()).toList());
        descriptions.add(deployment.describe());
      }
    }
    System.out.print(table + Environment.describe(String.join("; ", descriptions), List.of()));
    System.out.println("- Rounds: " + rounds);
  }

  private List<String> measureMedianMillis(List<List<String>> commands, String url) {
    // Untimed, because the first use waits for a grace period or creates tables.
    commands.forEach(command -> measureMillis(command, url));
    double[][] times = new double[commands.size()][rounds];
    for (int round = 0; round < rounds; round++) {
      for (int i = 0; i < commands.size(); i++) {
        times[i][round] = measureMillis(commands.get(i), url);
      }
    }
    return Stream.of(times).map(all -> Table.formatNumber(Metrics.median(all), 0)).toList();
  }

  private static double measureMillis(List<String> command, String url) {
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .redirectOutput(Redirect.DISCARD)
            .redirectError(Redirect.INHERIT);
    builder.environment().keySet().removeIf(name -> name.startsWith("BATON_"));
    builder.environment().put("BATON_URL", url);
    long start = System.nanoTime();
    try (ChildProcess child = ChildProcess.start(builder)) {
      int status = child.process().onExit().join().exitValue();
      if (status != 0) {
        throw new IllegalStateException(String.join(" ", command) + " exited with " + status);
      }
      return (System.nanoTime() - start) / 1e6;
    }
  }
}
