package dev.baton.bench.clients;

import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** One instance of a lock library, as the comparison of faults uses it. */
public interface TryLockClient extends AutoCloseable {
  /** Returns empty if the lock is held. Throws if the library cannot determine that. */
  Optional<Grant> tryLock(String name);

  /**
   * Waits up to {@code wait}. Required only of the libraries in the subcommand {@code recovery}.
   */
  default Optional<Grant> tryLock(String name, Duration wait) throws InterruptedException {
    throw new UnsupportedOperationException(getClass().getName() + " cannot wait for a lock");
  }

  /** Enables the library's optional loss notifications for the held lock {@code name}. */
  default void addLossListeners(String name) {}

  @Override
  void close();

  /**
   * An acquired lock.
   *
   * @param ended whether the holder was notified of the loss, or was killed
   * @param release must be run by the thread that acquired the lock
   */
  record Grant(BooleanSupplier ended, Runnable release) {}
}
