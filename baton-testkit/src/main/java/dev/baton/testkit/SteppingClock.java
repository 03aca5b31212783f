package dev.baton.testkit;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * Steps the wall clock of a server's processes with libfaketime, on Linux. The system property
 * {@code baton.faketime} has the library's path.
 */
public final class SteppingClock {
  private static final String LIBRARY = System.getProperty("baton.faketime", "");
  private static final String OFFSET_FILE = "clock-offset";

  private SteppingClock() {}

  /** Returns whether servers start with a clock that can step. */
  public static boolean isEnabled() {
    return !LIBRARY.isEmpty();
  }

  /** Sets the server's clock to real time plus {@code offset}. It takes effect within 2 s. */
  public static void setOffset(LocalServer server, Duration offset) {
    Path next = server.write(OFFSET_FILE + ".next", "%+d\n".formatted(offset.toSeconds()));
    try {
      Files.move(next, next.resolveSibling(OFFSET_FILE), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Returns a command that runs {@code command} with the library, if it is enabled. It must start
   * as the server's user, who has to own the library's shared memory.
   */
  static List<String> wrapCommand(List<String> command, LocalServer server) {
    if (!isEnabled()) {
      return command;
    }
    Path offsetFile = server.dir().resolve(OFFSET_FILE);
    if (!Files.exists(offsetFile)) {
      setOffset(server, Duration.ZERO);
    }
    Stream<String> prefix =
        Stream.of(
            "env",
            // With libc's malloc, because jemalloc's initialization recurses into the library.
            "LD_PRELOAD=" + LIBRARY + " libc.so.6",
            "FAKETIME_TIMESTAMP_FILE=" + offsetFile,
            "FAKETIME_CACHE_DURATION=1",
            "FAKETIME_DONT_FAKE_MONOTONIC=1",
            "NO_FAKE_STAT=1");
    return Stream.concat(prefix, command.stream()).toList();
  }

  /** Deletes the shared memory that the library leaves behind in a killed process. */
  static void deleteSharedMemory(long pid) {
    if (isEnabled()) {
      Stream.of("faketime_shm_", "sem.faketime_sem_")
          .map(prefix -> new File("/dev/shm", prefix + pid))
          .forEach(File::delete);
    }
  }
}
