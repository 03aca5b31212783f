package dev.baton.testkit;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A process that can be suspended and killed, and that is killed when this JVM exits. */
public final class ChildProcess implements AutoCloseable {
  private static final Set<ChildProcess> RUNNING = ConcurrentHashMap.newKeySet();

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(() -> RUNNING.forEach(ChildProcess::kill)));
  }

  private final Process process;

  private ChildProcess(Process process) {
    this.process = process;
  }

  public static ChildProcess start(ProcessBuilder builder) {
    try {
      ChildProcess child = new ChildProcess(builder.start());
      RUNNING.add(child);
      return child;
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Cannot start " + builder.command().get(0) + ". Is it installed and on the PATH?", e);
    }
  }

  /** Returns the process, for access to its streams and exit status. */
  public Process process() {
    return process;
  }

  public long pid() {
    return process.pid();
  }

  /** The processor time that it has used so far. */
  public Duration cpuTime() {
    return process.info().totalCpuDuration().orElseThrow();
  }

  /** Sends {@code SIGSTOP}. */
  public void suspend() {
    sendSignal("STOP");
  }

  /** Sends {@code SIGCONT}. */
  public void resume() {
    sendSignal("CONT");
  }

  /** Suspends the parent first, so that it starts no more descendants. */
  void suspendWithDescendants() {
    suspend();
    signalDescendants("STOP");
  }

  void resumeWithDescendants() {
    signalDescendants("CONT");
    resume();
  }

  /** Sends {@code SIGQUIT}, and waits for the exit. */
  void quit() {
    if (process.isAlive()) {
      sendSignal("QUIT");
      process.onExit().join();
    }
    RUNNING.remove(this);
  }

  /** Sends {@code SIGKILL} to the process and its descendants, and waits for its exit. */
  public void kill() {
    if (process.isAlive()) {
      List<ProcessHandle> descendants = process.descendants().toList();
      process.toHandle().destroyForcibly();
      descendants.forEach(ProcessHandle::destroyForcibly);
      process.onExit().join();
    }
    RUNNING.remove(this);
  }

  @Override
  public void close() {
    kill();
  }

  private void sendSignal(String name) {
    if (!runKill(name, Long.toString(pid()))) {
      throw new IllegalStateException("Cannot send SIG" + name + " to process " + pid());
    }
  }

  /** Ignores failures, because a descendant may have exited already. */
  private void signalDescendants(String name) {
    String pids =
        process
            .descendants()
            .map(descendant -> Long.toString(descendant.pid()))
            .collect(joining(" "));
    if (!pids.isEmpty()) {
      runKill(name, pids);
    }
  }

  private static boolean runKill(String signal, String pids) {
    // Uses the shell's built-in kill, because minimal systems have no kill program.
    try (ChildProcess kill =
        start(new ProcessBuilder("sh", "-c", "kill -" + signal + " " + pids))) {
      return kill.process.onExit().join().exitValue() == 0;
    }
  }
}
