package dev.baton.bench.scenarios;

import dev.baton.bench.clients.HeldLocks;
import dev.baton.bench.clients.LockClient;
import java.util.ArrayList;
import java.util.List;

/** {@link UniqueNamesScenario} on clients that each hold many other locks throughout the run. */
public final class BackgroundLocksScenario implements Scenario {
  private final UniqueNamesScenario names;
  private final int count;
  private final List<HeldLocks> held = new ArrayList<>();

  public BackgroundLocksScenario(String prefix, int count) {
    this.names = new UniqueNamesScenario(prefix);
    this.count = count;
  }

  @Override
  public ThreadTask createTask(LockClient client, int threadIndex, int globalThreadIndex) {
    if (threadIndex == 0) {
      // The names are short, because their length counts against a ZooKeeper session's quota.
      held.add(client.hold("h" + globalThreadIndex + ":", count));
    }
    return names.createTask(client, threadIndex, globalThreadIndex);
  }

  @Override
  public void verify(Counters counters) {
    held.forEach(HeldLocks::release);
  }
}
