package dev.baton.bench.clients;

import java.time.Instant;

/**
 * A library's primitives other than the mutex, or the closest equivalent that users would write.
 */
public interface Primitives {
  LockAdapter readLock(String name);

  LockAdapter writeLock(String name);

  /** One permit of a semaphore, which this call sets up if the library needs that. */
  LockAdapter permit(String name, int capacity);

  /** Two names at once, given in any order. */
  LockAdapter multiLock(String firstName, String secondName);

  /** Campaigns for a role, runs the work as its leader and resigns. */
  LockAdapter leadership(String name);

  /** Runs the work, unless the job is running or has already run for {@code scheduled}. */
  LockAdapter tick(String name, Instant scheduled);
}
