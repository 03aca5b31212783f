package dev.baton.bench;

import dev.baton.testkit.ChildJvm;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** The parent process's handle to a {@link Worker}. */
final class WorkerJvm implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final long EXIT_SECONDS = 30;

  final Library library;
  private final ChildJvm jvm;

  WorkerJvm(Library library, List<String> jvmOptions) {
    this.library = library;
    this.jvm =
        ChildJvm.start(
            Worker.class,
            jvmOptions.stream()
                .map(option -> option.replace("{library}", library.toString()))
                .toList(),
            library.name());
  }

  Metrics run(RunRequest request, Deployment store) {
    jvm.send(Worker.JSON.writeValueAsString(request));
    readMessage(request); // The measurement starts.
    Duration storeCpuBefore = store.cpuTime();
    Duration clientCpuBefore = jvm.cpuTime();
    readMessage(request); // The measurement ends.
    Duration storeCpu = store.cpuTime().minus(storeCpuBefore);
    Duration clientCpu = jvm.cpuTime().minus(clientCpuBefore);
    return Metrics.of(
        Worker.JSON.readValue(readMessage(request), RunResult.class), storeCpu, clientCpu);
  }

  private String readMessage(RunRequest request) {
    while (true) {
      String line = jvm.nextLine(TIMEOUT.plusSeconds((long) request.seconds()));
      if (!line.startsWith(Worker.MESSAGE_PREFIX)) {
        System.err.println("[" + library + "] " + line);
        continue;
      }
      String message = line.substring(Worker.MESSAGE_PREFIX.length());
      if (message.startsWith(Worker.FAILURE_PREFIX)) {
        throw new IllegalStateException(library + " in " + request.workload() + " " + message);
      }
      return message;
    }
  }

  /** Lets the JVM exit normally, so that a profiler can write its file. */
  void finish() {
    Optional<ProcessHandle> process = ProcessHandle.of(jvm.pid());
    jvm.send(Worker.EXIT);
    process.ifPresent(running ->
        running.onExit().completeOnTimeout(running, EXIT_SECONDS, TimeUnit.SECONDS).join());
  }

  @Override
  public void close() {
    jvm.close();
  }
}
