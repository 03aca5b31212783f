package dev.baton.bench;

import static dev.baton.testkit.Await.measureDuration;

import dev.baton.Baton;
import dev.baton.bench.clients.IdleClients;
import dev.baton.bench.faults.Concurrently;
import dev.baton.testkit.Await;
import dev.baton.testkit.ChildJvm;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Measures {@code connect()} beside 100 idle clients, in a JVM and on a server for each version.
 */
final class ConnectTimes {
  private static final int IDLE_CLIENT_COUNT = 100;
  private static final int SAMPLE_COUNT = 9;
  private static final Duration PAUSE = Duration.ofMillis(50);
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final double MAX_INCREASE_MILLIS = 100;

  private ConnectTimes() {}

  /** One version's JVM, whose idle clients have connected. */
  private record Subject(Deployment servers, ChildJvm jvm) {
    static Subject start(Store store, List<String> jvmOptions) {
      Deployment servers = store.deploy();
      ChildJvm jvm =
          ChildJvm.start(ConnectTimes.class, jvmOptions, servers.url(Workload.Distance.NEAR));
      jvm.nextLine(TIMEOUT);
      return new Subject(servers, jvm);
    }

    double measureAndClose() {
      try (servers;
          jvm) {
        jvm.send("");
        return Double.parseDouble(jvm.nextLine(TIMEOUT));
      }
    }
  }

  /** Returns a Markdown table of the median times. */
  static String measure(List<Store> stores, @Nullable Baseline baseline) {
    List<List<String>> versions =
        baseline == null ? List.of(List.of()) : List.of(List.of(), baseline.createJvmOptions());
    List<List<Subject>> subjects =
        Concurrently.create(
            stores.size(),
            store ->
                Concurrently.create(
                    versions.size(),
                    version -> Subject.start(stores.get(store), versions.get(version))));
    Table table =
        new Table(
            "`connect()` beside 100 clients", "Baton", "Baseline", "Target: under 100 ms more");
    for (int index = 0; index < stores.size(); index++) {
      List<Double> millis = subjects.get(index).stream().map(Subject::measureAndClose).toList();
      table.add(
          stores.get(index).toString(),
          formatMillis(millis.getFirst()),
          baseline == null ? "not run" : formatMillis(millis.getLast()),
          baseline == null
              ? ""
              : Table.formatResult(millis.getFirst() - millis.getLast() < MAX_INCREASE_MILLIS));
    }
    return table.toString();
  }

  /** Connects the idle clients to the URL, and prints the median after a line of input. */
  public static void main(String[] args) throws IOException {
    // The idle clients end with this JVM.
    var _ = new IdleClients(args[0], IDLE_CLIENT_COUNT);
    List<Baton> clients = new ArrayList<>();
    System.out.println("connected");
    var _ = System.in.read();
    List<Duration> samples = new ArrayList<>();
    for (int index = 0; index < SAMPLE_COUNT; index++) {
      Await.sleepFor(PAUSE);
      samples.add(measureDuration(() -> clients.add(Baton.connect(args[0]))));
      clients.removeLast().close();
    }
    System.out.println(samples.stream().sorted().toList().get(SAMPLE_COUNT / 2).toNanos() / 1e6);
  }

  private static String formatMillis(double millis) {
    return Table.formatNumber(millis, 1) + " ms";
  }
}
