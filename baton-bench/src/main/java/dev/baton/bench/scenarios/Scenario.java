package dev.baton.bench.scenarios;

import dev.baton.bench.clients.LockClient;

/** The state that all threads of one run share. */
public interface Scenario {
  /**
   * Creates the task of one thread. All tasks are created before the first operation.
   *
   * @param threadIndex the index of the thread within its client
   * @param globalThreadIndex the index of the thread within the run
   */
  ThreadTask createTask(LockClient client, int threadIndex, int globalThreadIndex);

  /** Whether each thread needs a connection to the counters. */
  default boolean usesCounters() {
    return true;
  }

  /** Throws if the finished run violated exclusion in a way that no single operation can detect. */
  default void verify(Counters counters) {}

  /** The operation that one thread repeats. */
  interface ThreadTask extends AutoCloseable {
    /** Runs one operation, and calls {@code onWaitEnd} when its wait ends. */
    void runOperation(Counters counters, Runnable onWaitEnd) throws Exception;

    /** Called after the thread's last operation. */
    @Override
    default void close() {}
  }
}
