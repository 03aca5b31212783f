package dev.baton.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baton.Lease;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** A command of three processes, two of which ignore TERM. */
final class TermIgnoringCommand {
  /** Ends on TERM, but leaves a child and a grandchild that only KILL ends. Prints all ids. */
  static final String SCRIPT =
      """
      trap 'echo TERM; exit' TERM
      sh -c 'trap "" TERM; sleep 60 & echo $PPID $$ $! ready; wait' &
      wait
      """;

  private TermIgnoringCommand() {}

  static List<String> listRunningProcessesAndRelease(Cli run, Lease lease) {
    try (lease) {
      return listRunningProcesses(run);
    }
  }

  /** Uses ps, because Java reports a zombie process as alive. */
  static List<String> listRunningProcesses(Cli run) {
    try {
      String ids =
          run.readStdout().substring(0, run.readStdout().indexOf(" ready")).replace(' ', ',');
      Process ps = new ProcessBuilder("ps", "-o", "stat=", "-p", ids).start();
      String states = new String(ps.getInputStream().readAllBytes(), UTF_8);
      return states.lines().filter(state -> !state.strip().startsWith("Z")).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
