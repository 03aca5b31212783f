package dev.baton.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import tools.jackson.databind.json.JsonMapper;

/** The main class of a library's JVM. It reads one request per line, and prints each result. */
public final class Worker {
  /** Distinguishes the worker's messages from the output of a library or a profiler. */
  static final String MESSAGE_PREFIX = "bench> ";

  static final String PHASE_CHANGE = "phase change";
  static final String FAILURE_PREFIX = "failed: ";
  static final String EXIT = "exit";
  static final JsonMapper JSON = JsonMapper.shared();

  private static final long IDLE_CHECK_MILLIS = 50;
  private static final int MAX_IDLE_CHECKS = 200;

  private Worker() {}

  public static void main(String[] args) {
    Library library = Library.valueOf(args[0]);
    var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try {
      for (String line = requests.readLine();
          line != null && !line.equals(EXIT);
          line = requests.readLine()) {
        RunResult runResult =
            new WorkloadRunner(JSON.readValue(line, RunRequest.class))
                .measure(library::connect, () -> sendMessage(PHASE_CHANGE));
        String response = JSON.writeValueAsString(runResult);
        awaitIdle();
        sendMessage(response);
      }
    } catch (IOException | InterruptedException | ExecutionException | RuntimeException failure) {
      failure.printStackTrace(System.out);
      sendMessage(FAILURE_PREFIX + failure);
      System.exit(1);
    }
    System.exit(0);
  }

  private static void sendMessage(String message) {
    System.out.println(MESSAGE_PREFIX + message);
  }

  /** Waits for the JIT and the garbage collector, so that they do not slow the next library. */
  private static void awaitIdle() throws InterruptedException {
    for (int check = 0; check < MAX_IDLE_CHECKS; check++) {
      Duration before = cpuTime();
      Thread.sleep(IDLE_CHECK_MILLIS);
      if (cpuTime().minus(before).toMillis() <= IDLE_CHECK_MILLIS / 10) {
        return;
      }
    }
    System.out.println("The JVM is still busy 10 s after its run, which may slow the next library");
  }

  private static Duration cpuTime() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }
}
