package dev.baton.internal.engine;

import dev.baton.internal.engine.queue.LockTable;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The periodic checks of one client. They can complete user futures, so not on the timer thread.
 */
final class Housekeeper {
  private final LockTable table;
  private final ReentrantHolds holds;
  private final Executor callbacks;
  private final AtomicBoolean running = new AtomicBoolean();

  Housekeeper(LockTable table, ReentrantHolds holds, Executor callbacks) {
    this.table = table;
    this.holds = holds;
    this.callbacks = callbacks;
  }

  /** Starts a run, unless the previous one is still in progress. */
  void start() {
    if (!running.get()) {
      callbacks.execute(this::run);
    }
  }

  private void run() {
    if (running.compareAndSet(false, true)) {
      try {
        holds.releaseHoldsOfDeadThreads();
        table.runHousekeeping();
      } finally {
        running.set(false);
      }
    }
  }
}
