package dev.baton;

import dev.baton.internal.memory.MemoryServer;
import dev.baton.internal.support.Escaper;
import java.time.Duration;

/**
 * Injects faults into a {@code memory:} store, for an application's own tests. Each call has taken
 * effect when it returns. Closing it ends all faults.
 */
public final class TestStore implements AutoCloseable {
  private final String url;
  private final MemoryServer server;
  private final Baton otherClient;

  private TestStore(String name, String namespace) {
    url = "memory:" + name;
    otherClient =
        Baton.builder().url(url).namespace(namespace).closeTimeout(Duration.ZERO).connect();
    server = MemoryServer.getShared(namespace, name);
  }

  /** Controls the store {@code memory:<name>}. */
  public static TestStore named(String name) {
    return named(name, BatonBuilder.DEFAULT_NAMESPACE);
  }

  /** Like {@link #named(String)}, for an application that sets a namespace. */
  public static TestStore named(String name, String namespace) {
    if (name.isBlank()) {
      throw new IllegalArgumentException(
          "name must not be blank: an unnamed memory store is private to one client. Use a URL such as memory:test.");
    }
    return new TestStore(name, namespace);
  }

  /** The URL for the code under test. */
  public String url() {
    return url;
  }

  /**
   * Holds the lock as another node would, until the lease is closed.
   *
   * @throws LockTimeoutException if it is held already
   */
  public Lease holdElsewhere(String lockName) {
    return otherClient.acquire(lockName, Duration.ZERO);
  }

  /**
   * Ends the current lease on the lock as a loss, and releases the lock.
   *
   * @throws IllegalStateException if nobody holds it
   */
  public void loseLease(String lockName) {
    if (!server.loseHolders(lockName)) {
      throw new IllegalStateException(
          "Nobody holds lock " + Escaper.quote(lockName) + ", so there is no lease to lose");
    }
  }

  /** Starts a long outage: holders lose their leases, and calls fail as unavailable. */
  public void takeAway() {
    server.setAvailable(false);
  }

  /** Ends the outage. Calls that still wait are served. */
  public void bringBack() {
    server.setAvailable(true);
  }

  @Override
  public void close() {
    otherClient.snapshot().holders().forEach(held -> server.loseHolders(held.name()));
    otherClient.close();
    bringBack();
  }
}
