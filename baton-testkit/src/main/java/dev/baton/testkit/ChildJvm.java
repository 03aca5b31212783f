package dev.baton.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baton.internal.support.DaemonThreads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * A child JVM on this class path, with line-based I/O. Its standard error is copied to this JVM's.
 */
public final class ChildJvm implements AutoCloseable {
  /**
   * Options that minimize the CPU time of a short-lived JVM: only C1 and only for hot methods, no
   * full collections while classes load, and no bytecode verification.
   */
  public static final List<String> LIGHTWEIGHT_OPTIONS =
      List.of(
          "-XX:TieredStopAtLevel=1",
          "-XX:CompileThresholdScaling=5",
          "-XX:+UseSerialGC",
          "-XX:MetaspaceSize=256m",
          "-XX:+UnlockDiagnosticVMOptions",
          "-XX:-BytecodeVerificationRemote");

  private final ChildProcess child;
  private final PrintWriter input;

  /** An empty element marks the end of the output. */
  private final BlockingQueue<Optional<String>> output = new LinkedBlockingQueue<>();

  private ChildJvm(ChildProcess child) {
    this.child = child;
    Process process = child.process();
    this.input = new PrintWriter(process.outputWriter(UTF_8), true);
    readLinesInBackground(
        process.inputReader(UTF_8),
        line -> output.add(Optional.of(line)),
        () -> output.add(Optional.empty()));
    readLinesInBackground(
        process.errorReader(UTF_8),
        line -> System.err.println("[" + process.pid() + "] " + line),
        System.err::flush);
  }

  /** Starts {@code main}. A {@code -cp} in {@code jvmOptions} replaces the class path. */
  public static ChildJvm start(Class<?> main, List<String> jvmOptions, String... args) {
    return new ChildJvm(
        ChildProcess.start(new ProcessBuilder(createCommand(main.getName(), jvmOptions, args))));
  }

  /** Like {@link #start}, with {@link #LIGHTWEIGHT_OPTIONS}. */
  public static ChildJvm startLightweight(Class<?> main, List<String> jvmOptions, String... args) {
    List<String> options = new ArrayList<>(LIGHTWEIGHT_OPTIONS);
    options.addAll(jvmOptions);
    return start(main, options, args);
  }

  static List<String> createCommand(String main, List<String> jvmOptions, String... args) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(jvmOptions);
    command.add(main);
    command.addAll(List.of(args));
    return command;
  }

  /** Writes a line to its standard input. */
  public void send(String line) {
    input.println(line);
    if (input.checkError()) {
      throw new IllegalStateException("Process " + pid() + " no longer reads its input");
    }
  }

  /**
   * Returns the next line of its standard output.
   *
   * @throws IllegalStateException if there is none within {@code timeout}, or the output has ended
   */
  public String nextLine(Duration timeout) {
    Optional<String> line;
    try {
      line = output.poll(timeout.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while waiting for process " + pid(), e);
    }
    if (line == null) {
      throw new IllegalStateException("Process " + pid() + " printed no line within " + timeout);
    }
    if (line.isEmpty()) {
      output.add(line);
      throw new IllegalStateException("Process " + pid() + " has ended; see its standard error");
    }
    return line.get();
  }

  public long pid() {
    return child.pid();
  }

  public Duration cpuTime() {
    return child.cpuTime();
  }

  public void kill() {
    child.kill();
  }

  public void suspend() {
    child.suspend();
  }

  public void resume() {
    child.resume();
  }

  @Override
  public void close() {
    child.close();
  }

  private static void readLinesInBackground(
      BufferedReader reader, Consumer<String> onLine, Runnable onEnd) {
    Runnable read =
        () -> {
          try (reader) {
            for (String line = reader.readLine(); line != null; line = reader.readLine()) {
              onLine.accept(line);
            }
          } catch (IOException e) {
            System.err.println("Cannot read the output of a child JVM: " + e);
          } finally {
            onEnd.run();
          }
        };
    DaemonThreads.newThread("testkit-output", read).start();
  }
}
