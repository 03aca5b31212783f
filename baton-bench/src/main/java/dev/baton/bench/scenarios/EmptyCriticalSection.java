package dev.baton.bench.scenarios;

import dev.baton.bench.clients.LockClient;

/** One name and an empty critical section, for more threads than Redis allows connections. */
public final class EmptyCriticalSection implements Scenario {
  private final String name;
  private final ExclusionChecker exclusionChecker =
      new ExclusionChecker(1, "Two threads held the lock at once");

  public EmptyCriticalSection(String name) {
    this.name = name;
  }

  @Override
  public ThreadTask createTask(LockClient client, int threadIndex, int globalThreadIndex) {
    return (counters, onWaitEnd) ->
        client.withLock(name, () -> exclusionChecker.runChecked(1, onWaitEnd));
  }

  @Override
  public boolean usesCounters() {
    return false;
  }
}
