package dev.baton.demo;

import dev.baton.testkit.ChildProcess;
import dev.baton.testkit.Ports;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** One process of the shop, which can be suspended, killed and relaunched. */
final class ShopNode implements AutoCloseable {
  /** Only for a process that hangs. One that fails exits, which is detected immediately. */
  static final Duration STARTUP_TIMEOUT = Duration.ofMinutes(3);

  /** The store expires a session up to one heartbeat after its lease, then notifies a waiter. */
  private static final Duration EXPIRY_DELAY = Duration.ofSeconds(2);

  enum State {
    UP,
    SUSPENDED,
    DOWN
  }

  private final int number;
  private final URI url;
  private final Duration lease;
  private final ProcessBuilder command;
  private volatile ChildProcess child;
  private volatile State state = State.DOWN;
  private volatile Instant staleLocksExpireAt = Instant.MIN;

  ShopNode(int number, Path jar, Path directory, String redisUrl, Cluster.Config config)
      throws IOException {
    this.number = number;
    this.url = URI.create("http://127.0.0.1:" + Ports.free());
    this.lease = config.lease();
    this.command =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xmx256m",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            // The database is here too. A killed node cannot remove its own temporary files.
            "-Djava.io.tmpdir=" + directory,
            "-jar",
            jar.toString(),
            "--server.address=" + url.getHost(),
            "--server.port=" + url.getPort(),
            "--baton.lease=" + lease.toSeconds() + "s",
            "--spring.main.banner-mode=off",
            "--logging.level.root=warn",
            "--logging.pattern.console=[node " + number + "] %p %m%n");
    // URLs may hold passwords, and any user of the machine can read a process's arguments.
    Map<String, String> environment = command.environment();
    environment.put("SPRING_DATA_REDIS_URL", redisUrl);
    // Blank selects the shop's Redis, and overrides an inherited BATON_URL.
    environment.put("BATON_URL", Objects.requireNonNullElse(config.storeUrl(), ""));
    environment.put("SHOP_FILES", directory.resolve("files").toString());
    // The demo must not create tables in another application's database.
    environment.keySet().removeIf(name -> name.startsWith("SPRING_DATASOURCE_"));
    this.child = launch(command.inheritIO());
  }

  private static ChildProcess launch(ProcessBuilder command) throws IOException {
    ChildProcess child = ChildProcess.start(command);
    ParentProcessWatcher.watch(child.pid());
    return child;
  }

  /** Starts a new process on the same port, after the previous one has exited. */
  ShopNode relaunch() throws IOException {
    child = launch(command);
    return this;
  }

  int getNumber() {
    return number;
  }

  State getState() {
    return state;
  }

  boolean isUp() {
    return state == State.UP;
  }

  /** Whether a process of this node died so recently that the store may still have its locks. */
  boolean mayHaveStaleLocks() {
    return Instant.now().isBefore(staleLocksExpireAt);
  }

  ShopClient getClient() {
    return new ShopClient(url);
  }

  URI getUrl() {
    return url;
  }

  void awaitReady() throws InterruptedException {
    Instant deadline = Instant.now().plus(STARTUP_TIMEOUT);
    while (!getClient().isResponding()) {
      if (child.process().waitFor(100, TimeUnit.MILLISECONDS) || Instant.now().isAfter(deadline)) {
        throw new DemoException("Shop " + this + " did not start. Its log is on the console.");
      }
    }
    // The endpoint's first response is slow, and would make the node look unresponsive.
    getClient().pollLocks().join();
    state = State.UP;
  }

  /** Returns the exit code of the current process. */
  int awaitExit() throws InterruptedException {
    int exitCode = child.process().waitFor();
    markDown();
    return exitCode;
  }

  /** Does nothing if the process has exited. */
  synchronized void suspend() {
    if (state == State.UP && child.process().isAlive()) {
      state = State.SUSPENDED;
      child.suspend();
    }
  }

  /** Does nothing if the suspended process has exited. */
  synchronized void resume() {
    if (state == State.SUSPENDED && child.process().isAlive()) {
      child.resume();
      state = State.UP;
    }
  }

  void kill() {
    markDown();
    child.kill();
  }

  private synchronized void markDown() {
    if (state != State.DOWN) {
      staleLocksExpireAt = Instant.now().plus(lease).plus(EXPIRY_DELAY);
      state = State.DOWN;
    }
  }

  @Override
  public void close() {
    child.close();
  }

  @Override
  public String toString() {
    return "node " + number + " (process " + child.pid() + ")";
  }
}
