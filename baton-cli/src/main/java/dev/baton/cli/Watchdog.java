package dev.baton.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.ArrayList;
import java.util.List;

/**
 * A shell process for what a JVM cannot do: send any signal, detect whether a signal went to the
 * whole process group, and kill the command after this process was killed.
 */
final class Watchdog {
  private final Process shell;

  @GuardedBy("this")
  private boolean stopped;

  private Watchdog(Process shell) {
    this.shell = shell;
  }

  static Watchdog start(List<String> signals) throws IOException {
    // The script is passed in the environment, to keep it out of the output of ps.
    List<String> command =
        new ArrayList<>(List.of("/bin/sh", "-c", "eval \"$SCRIPT\"", "baton-watchdog"));
    command.addAll(signals);
    ProcessBuilder builder = new ProcessBuilder(command).redirectError(Redirect.DISCARD);
    try (InputStream script = requireNonNull(Watchdog.class.getResourceAsStream("watchdog.sh"))) {
      builder.environment().put("SCRIPT", new String(script.readAllBytes(), UTF_8));
    }
    Process shell = builder.start();
    if (shell.getInputStream().read() < 0) {
      throw new IOException("The watchdog's /bin/sh ended before it was ready");
    }
    return new Watchdog(shell);
  }

  void watchProcess(long pid) {
    // The command is unsupervised until this arrives, and the first + on strings takes
    // milliseconds.
    sendRequest("watch ".concat(Long.toString(pid)));
  }

  /** Sends the signal to the command, unless it received it through its process group. */
  void forwardSignal(String signal) {
    sendRequest("forward " + signal);
  }

  /** Call it as soon as the command has ended, because its process id can be reused. */
  synchronized void stop() {
    stopped = true;
    // Process.destroyForcibly would also close its input, which tells it to kill the command.
    shell.toHandle().destroyForcibly();
    shell.onExit().join();
  }

  private synchronized void sendRequest(String request) {
    try {
      if (!stopped) {
        shell.getOutputStream().write(request.concat("\n").getBytes(UTF_8));
        shell.getOutputStream().flush();
      }
    } catch (IOException _) {
      System.err.println("baton: warning: The watchdog was killed, so no signal is forwarded.");
    }
  }
}
