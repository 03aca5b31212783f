package dev.baton;

import java.time.Duration;
import java.util.List;

/**
 * One client's holders and waiters, oldest first, and separately its open elections. Each thread is
 * the one that requested the lock.
 */
public record Snapshot(List<Held> holders, List<Waiting> waiters, List<Election> elections) {

  /** A lease that is open. */
  public record Held(String name, long token, Duration age, Thread thread) {}

  /** A call that waits. */
  public record Waiting(String name, Duration waited, Thread thread) {}
}
