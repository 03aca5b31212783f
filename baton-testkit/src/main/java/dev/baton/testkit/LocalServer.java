package dev.baton.testkit;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A real server on a free loopback port, with its own directory. */
public abstract class LocalServer implements AutoCloseable {
  static final String HOST = "127.0.0.1";

  private enum State {
    DOWN,
    RUNNING,
    SUSPENDED
  }

  private final int port = Ports.free();
  private final Path dir;
  private volatile @Nullable ChildProcess child;
  private volatile State state = State.DOWN;

  LocalServer(String kind) {
    try {
      dir = Files.createTempDirectory("baton-" + kind + "-");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public final int port() {
    return port;
  }

  /** Host and port. */
  public final String address() {
    return HOST + ":" + port;
  }

  public final Path dir() {
    return dir;
  }

  public final long pid() {
    return getChild().pid();
  }

  /** The processor time used since the last start. */
  public final Duration cpuTime() {
    return getChild().cpuTime();
  }

  /** Returns whether it is neither killed nor suspended. */
  public boolean isRunning() {
    return state == State.RUNNING;
  }

  /** Ends it as a crash would. */
  public synchronized void kill() {
    state = State.DOWN;
    if (child != null) {
      boolean wasAlive = isAlive();
      crash(child);
      if (wasAlive) {
        SteppingClock.deleteSharedMemory(child.pid());
      }
    }
  }

  /** Kills it if it is running, and starts it with the same port and directory. */
  public abstract void restart();

  /** Suspends all its processes, and leaves their connections open. */
  public final synchronized void suspend() {
    if (state == State.RUNNING) {
      state = State.SUSPENDED;
      getChild().suspendWithDescendants();
    }
  }

  public synchronized void resume() {
    if (state == State.SUSPENDED) {
      getChild().resumeWithDescendants();
      state = State.RUNNING;
    }
  }

  /** Returns the log since the last start. */
  public final String log() {
    try {
      return Files.readString(getLogFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public final void close() {
    kill();
    try (Stream<Path> files = Files.walk(dir)) {
      files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
    } catch (NoSuchFileException _) {
      // Closing twice is harmless.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public final String toString() {
    return address();
  }

  void crash(ChildProcess server) {
    server.kill();
  }

  /** Replaces the server's process, and returns once the new one is ready. */
  final synchronized void launch(ProcessBuilder command, Callable<Boolean> ready) {
    kill();
    child = startWithLogFile(command);
    ServerStarter.awaitStartup("a response from " + describe())
        .until(() -> {
          requireAlive();
          return ready.call();
        });
    state = State.RUNNING;
  }

  final ChildProcess startWithLogFile(ProcessBuilder command) {
    return ChildProcess.start(
        command.redirectErrorStream(true).redirectOutput(getLogFile().toFile()));
  }

  final boolean isAlive() {
    return getChild().process().isAlive();
  }

  final void requireAlive() {
    if (!isAlive()) {
      throw new IllegalStateException(describe() + " exited unexpectedly:\n" + log());
    }
  }

  final Path write(String file, String text) {
    try {
      return Files.writeString(dir.resolve(file), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String describe() {
    return getClass().getSimpleName() + " at " + address();
  }

  private ChildProcess getChild() {
    return requireNonNull(child, "The server has not been started");
  }

  private Path getLogFile() {
    return dir.resolve("server.log");
  }
}
