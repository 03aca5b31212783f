package dev.baton.cli;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.Lease;
import dev.baton.internal.support.Escaper;
import dev.baton.internal.support.SafetyMarginSource;
import dev.baton.internal.support.Ticker;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs one command under one lease. Until the command starts, a signal interrupts the thread that
 * called {@link #open}. Later signals are forwarded to the command.
 */
final class Supervisor implements AutoCloseable {
  private static final List<String> SIGNALS = List.of("TERM", "INT", "HUP", "USR1", "USR2", "ALRM");
  private static final Pattern ENOENT_MESSAGE = Pattern.compile("error(=|: )2\\b");
  private static final Duration POLL_INTERVAL = Duration.ofMillis(5);

  private final Thread mainThread = Thread.currentThread();
  private final Watchdog watchdog;

  @GuardedBy("this")
  private @Nullable Process process;

  @GuardedBy("this")
  private int earlySignal;

  @GuardedBy("this")
  private boolean terminated;

  private Supervisor(Watchdog watchdog) {
    this.watchdog = watchdog;
  }

  static Supervisor open() throws IOException {
    Supervisor supervisor = new Supervisor(Watchdog.start(SIGNALS));
    SIGNALS.forEach(name ->
        Signals.registerHandler(name, signalNumber -> supervisor.handleSignal(name, signalNumber)));
    return supervisor;
  }

  /** Returns the exit code once the command has ended, and after a loss its descendants too. */
  int runCommand(List<String> command, Lease lease) {
    ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
    builder.environment().put("BATON_TOKEN", Long.toString(lease.token()));
    // The next grant follows a loss by at least the safety margin. It is a tenth of the lease that
    // the store granted, which can be shorter than --lease. TERM gets half of it, and KILL the
    // rest.
    Duration killDelay = ((SafetyMarginSource) lease).getSafetyMargin().dividedBy(2);
    lease.onLost(() -> terminateProcessTree(killDelay));
    Process started;
    synchronized (this) {
      if (earlySignal != 0) {
        return getEarlyExitCode();
      }
      lease.ensureValid();
      try {
        started = builder.start();
      } catch (IOException e) {
        return reportStartFailure(command.getFirst(), e);
      }
      process = started;
      watchdog.watchProcess(started.pid());
    }
    int exitCode = started.onExit().join().exitValue();
    if (!lease.isValid()) {
      terminateProcessTree(killDelay);
    }
    watchdog.stop();
    return exitCode;
  }

  /** Returns the exit code for a signal that arrived before the command started. */
  synchronized int getEarlyExitCode() {
    return ExitCodes.getSignalExitCode(earlySignal);
  }

  @Override
  public void close() {
    watchdog.stop();
  }

  private synchronized void handleSignal(String name, int signalNumber) {
    if (process != null) {
      watchdog.forwardSignal(name);
    } else if (earlySignal == 0) {
      earlySignal = signalNumber;
      mainThread.interrupt();
    }
  }

  /**
   * Sends TERM, and KILL after {@code killDelay}. A second caller blocks until the first returns,
   * so that the lock is not released while a descendant runs.
   */
  private synchronized void terminateProcessTree(Duration killDelay) {
    if (process == null || terminated) {
      return;
    }
    terminated = true;
    long deadlineNanos = Ticker.SYSTEM.nanoTime() + killDelay.toNanos();
    // Listed before TERM, because the children of a process that has ended cannot be found.
    Set<ProcessHandle> processTree = new HashSet<>(listProcessTree(process.toHandle()).toList());
    processTree.forEach(ProcessHandle::destroy);
    do {
      LockSupport.parkNanos(POLL_INTERVAL.toNanos());
      refreshProcessTree(processTree);
    } while (!processTree.isEmpty() && Ticker.SYSTEM.nanoTime() - deadlineNanos < 0);
    processTree.forEach(ProcessHandle::destroyForcibly);
  }

  /** Each search for descendants reads the whole process table, so it starts only at the roots. */
  private static void refreshProcessTree(Set<ProcessHandle> processTree) {
    processTree.removeIf(handle -> !handle.isAlive());
    processTree.addAll(
        processTree.stream()
            .filter(handle -> handle.parent().filter(processTree::contains).isEmpty())
            .flatMap(ProcessHandle::descendants)
            .toList());
  }

  private static Stream<ProcessHandle> listProcessTree(ProcessHandle root) {
    return Stream.concat(Stream.of(root), root.descendants());
  }

  private static int reportStartFailure(String program, IOException failure) {
    String reason = "" + (failure.getCause() == null ? failure : failure.getCause()).getMessage();
    return ExitCodes.reportFailure(
        ENOENT_MESSAGE.matcher(reason).find() ? ExitCodes.NOT_FOUND : ExitCodes.NOT_EXECUTABLE,
        "Cannot run " + Escaper.quote(program) + ": " + Escaper.escape(reason));
  }
}
