package dev.baton.demo;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;

/**
 * Kills a child process when the launcher dies without running its shutdown hook, as on SIGKILL.
 */
final class ParentProcessWatcher {
  // Nothing is ever written to this shell's input, which ends when the launcher does.
  private static final String WATCH = "trap '' INT HUP; read -r line; kill -s KILL \"$1\"";

  private ParentProcessWatcher() {}

  @SuppressWarnings("FutureReturnValueIgnored")
  static void watch(long pid) throws IOException {
    ProcessHandle child = ProcessHandle.of(pid).orElse(null);
    if (child == null) {
      return;
    }
    Process watcher =
        new ProcessBuilder("/bin/sh", "-c", WATCH, "tether", Long.toString(pid))
            .redirectOutput(Redirect.DISCARD)
            .redirectError(Redirect.DISCARD)
            .start();
    // The pid of an exited child can be reused by an unrelated process.
    child.onExit().thenRun(watcher::destroyForcibly);
  }
}
