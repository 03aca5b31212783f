package dev.baton.bench;

import static java.util.Objects.requireNonNull;

import dev.baton.testkit.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Warms up each library of a suite in its own JVM, then measures them in alternating runs. */
final class Comparison {
  private static final double WARM_UP_RUN_SECONDS = 1;
  private static final double STEADY_STATE_JIT_SHARE = 0.05;

  private final Suite suite;
  private final Options options;
  private final @Nullable Baseline baseline;
  private final MeasurementConfig config;
  private final List<Workload> workloads;
  private final List<Library> libraries;

  Comparison(Suite suite, Options options) {
    this(suite, options, null);
  }

  Comparison(Suite suite, Options options, @Nullable Baseline baseline) {
    this.baseline = baseline;
    this.suite = suite;
    this.options = options;
    config = options.applyTo(suite.config());
    workloads = Options.select(options.workloads, suite.workloads());
    libraries =
        Options.select(options.libraries, suite.libraries()).stream()
            .filter(library -> workloads.stream().anyMatch(library::supports))
            .toList();
    if (libraries.isEmpty()) {
      throw new IllegalArgumentException(
          "None of the libraries "
              + options.libraries
              + " supports any of the workloads "
              + workloads);
    }
  }

  /** The results, and a Markdown list of the conditions of the measurement. */
  record Outcome(Results results, String conditions) {}

  /** Shows progress on standard error. */
  Outcome run() {
    List<WorkerJvm> workers = new ArrayList<>();
    try (Deployment store = suite.deployment().get();
        RedisServer counterServer = RedisServer.start()) {
      Runner runner =
          (worker, workload, seconds) ->
              worker.run(
                  new RunRequest(
                      workload,
                      store.getUrlFor(worker.library, workload.distance),
                      counterServer.url(),
                      seconds),
                  store);
      for (Library library : libraries) {
        WorkerJvm worker = new WorkerJvm(library, getJvmOptions(library));
        workers.add(worker);
        warmUp(worker, runner);
      }
      Results results = measure(workers, runner, createSlowLog(store));
      workers.forEach(WorkerJvm::finish);
      return new Outcome(results, Environment.describe(store) + describeConfig());
    } finally {
      workers.forEach(WorkerJvm::close);
    }
  }

  private List<String> getJvmOptions(Library library) {
    List<String> jvmOptions = new ArrayList<>(options.jvmOptions);
    if (library == Library.BATON_BASELINE) {
      jvmOptions.addAll(requireNonNull(baseline).createJvmOptions());
    }
    return jvmOptions;
  }

  private Optional<SlowLog> createSlowLog(Deployment store) {
    return config.measuresScripts() && store instanceof RedisDeployment redis
        ? Optional.of(new SlowLog(redis.servers()))
        : Optional.empty();
  }

  private interface Runner {
    Metrics run(WorkerJvm worker, Workload workload, double seconds);
  }

  /** Repeats the workloads until the JIT is nearly idle, or the warm-up time has elapsed. */
  private void warmUp(WorkerJvm worker, Runner runner) {
    List<Workload> pass =
        (config.warmUpWith().isEmpty() ? workloads : config.warmUpWith())
            .stream().filter(worker.library::supports).toList();
    double seconds = Math.min(WARM_UP_RUN_SECONDS, config.warmUpSeconds() / pass.size());
    System.err.println("Warming up " + worker.library);
    // Untimed, so that startup and the grace period of an empty Redis do not count as warm-up.
    runner.run(worker, pass.get(0), seconds);
    long start = System.nanoTime();
    double jitShare;
    double elapsed;
    do {
      jitShare = 0;
      for (Workload workload : pass) {
        jitShare += runner.run(worker, workload, seconds).jitShare() / pass.size();
      }
      elapsed = (System.nanoTime() - start) / 1e9;
      System.err.printf(
          Locale.ROOT,
          "  after %.0f s the JIT is busy %.0f%% of the time%n",
          elapsed,
          100 * jitShare);
    } while (jitShare > STEADY_STATE_JIT_SHARE && elapsed < config.warmUpSeconds());
  }

  private Results measure(List<WorkerJvm> workers, Runner runner, Optional<SlowLog> slowLog) {
    Results results = new Results();
    List<WorkerJvm> order = new ArrayList<>(workers);
    for (int round = 1; round <= config.rounds(); round++) {
      for (Workload workload : workloads) {
        for (WorkerJvm worker : order) {
          if (worker.library.supports(workload)) {
            slowLog.ifPresent(SlowLog::reset);
            Metrics metrics = runner.run(worker, workload, config.seconds());
            results.add(workload, worker.library, metrics);
            slowLog.ifPresent(
                log -> results.addLongestScript(workload, log.read().getLongestAfterSkipping(0)));
            System.err.printf(
                Locale.ROOT,
                "Round %d of %d  %-14s  %-18s %,9.0f locks/s%n",
                round,
                config.rounds(),
                workload,
                worker.library,
                metrics.locksPerSecond());
          }
        }
      }
      order.add(order.removeFirst()); // Rotates the order for the next round.
    }
    return results;
  }

  private String describeConfig() {
    return String.format(
        Locale.ROOT,
        "- Rounds: %d of %s s; JVM options: %s%n",
        config.rounds(),
        config.seconds(),
        options.jvmOptions.isEmpty() ? "none" : String.join(" ", options.jvmOptions));
  }
}
