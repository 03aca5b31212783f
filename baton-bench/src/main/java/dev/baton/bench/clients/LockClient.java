package dev.baton.bench.clients;

import java.util.concurrent.locks.Lock;

/** One instance of a lock library, with connections of its own. Many threads share it. */
public interface LockClient extends AutoCloseable {
  /** Waits for the lock, runs the work and releases the lock. */
  void withLock(String name, Runnable work) throws Exception;

  /** Required only of the libraries in the subcommand {@code primitives}. */
  default Primitives primitives() {
    throw new UnsupportedOperationException(getClass().getName() + " offers only a mutex");
  }

  /** Required only of the libraries in the subcommand {@code shapes}. */
  default HeldLocks hold(String prefix, int count) {
    throw new UnsupportedOperationException(getClass().getName() + " cannot keep locks held");
  }

  @Override
  void close();

  /** The body of {@link #withLock} for a library that offers a {@link Lock}. */
  static void runLocked(Lock lock, Runnable work) {
    lock.lock();
    try {
      work.run();
    } finally {
      lock.unlock();
    }
  }
}
