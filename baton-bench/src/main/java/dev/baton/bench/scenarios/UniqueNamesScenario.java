package dev.baton.bench.scenarios;

import dev.baton.bench.clients.LockClient;

/** A new name for each operation, and an empty critical section. */
public record UniqueNamesScenario(String prefix) implements Scenario {
  /** Uses names with a common prefix of 1,000 bytes. */
  public static Scenario withLongNames(String prefix) {
    return new UniqueNamesScenario(prefix + "x".repeat(1000 - prefix.length()));
  }

  @Override
  public ThreadTask createTask(LockClient client, int threadIndex, int globalThreadIndex) {
    String threadPrefix = prefix + ":" + globalThreadIndex + ":";
    return new ThreadTask() {
      private long operationCount;

      @Override
      public void runOperation(Counters counters, Runnable onWaitEnd) throws Exception {
        client.withLock(threadPrefix + operationCount++, onWaitEnd);
      }
    };
  }
}
