package dev.baton.spring.internal.transaction;

import dev.baton.Locker;

/**
 * An option of {@link Locker}.
 *
 * @param capacity the semaphore's, or 0 for a read or write lock
 */
public record LockMode(boolean read, int permitCount, int capacity) {
  public static final LockMode EXCLUSIVE = new LockMode(false, 0, 0);
  public static final LockMode READ = new LockMode(true, 0, 0);

  Locker applyTo(Locker locker) {
    return read ? locker.read() : isSemaphore() ? locker.permits(permitCount, capacity) : locker;
  }

  boolean isSemaphore() {
    return capacity > 0;
  }

  /** Whether the holder of this mode may act as the holder of {@code requested}. */
  boolean covers(LockMode requested) {
    return equals(EXCLUSIVE) || equals(requested);
  }

  @Override
  public String toString() {
    return read
        ? "read"
        : isSemaphore() ? permitCount + " of " + capacity + " permits" : "exclusive";
  }
}
