package dev.baton.bench.scenarios;

import dev.baton.bench.clients.LockAdapter;
import dev.baton.bench.clients.LockClient;

/** One semaphore, whose holders each GET a counter. */
public final class Permits implements Scenario {
  private static final int CAPACITY = 4;

  private final String name;
  private final ExclusionChecker exclusionChecker =
      new ExclusionChecker(CAPACITY, "More than " + CAPACITY + " threads held a permit");

  public Permits(String name) {
    this.name = name;
  }

  @Override
  public ThreadTask createTask(LockClient client, int threadIndex, int globalThreadIndex) {
    LockAdapter permit = client.primitives().permit(name, CAPACITY);
    return (counters, onWaitEnd) ->
        permit.run(() -> {
          onWaitEnd.run();
          exclusionChecker.runChecked(1, () -> counters.read(0));
        });
  }
}
