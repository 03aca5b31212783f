package dev.baton.bench.scenarios;

import dev.baton.bench.clients.LockAdapter;
import dev.baton.bench.clients.LockClient;
import java.util.function.Function;

/** One name, which guards a GET and a SET of a counter. */
public final class SharedCounterScenario implements Scenario {
  private final Function<LockClient, LockAdapter> lockFactory;
  private final CounterVerifier verifier = new CounterVerifier(1);

  private SharedCounterScenario(Function<LockClient, LockAdapter> lockFactory) {
    this.lockFactory = lockFactory;
  }

  public static Scenario underLock(String name) {
    return new SharedCounterScenario(client -> work -> client.withLock(name, work));
  }

  public static Scenario asLeader(String name) {
    return new SharedCounterScenario(client -> client.primitives().leadership(name));
  }

  @Override
  public ThreadTask createTask(LockClient client, int threadIndex, int globalThreadIndex) {
    LockAdapter lock = lockFactory.apply(client);
    return (counters, onWaitEnd) ->
        lock.run(() -> {
          onWaitEnd.run();
          verifier.add(counters, 0, 1);
        });
  }

  @Override
  public void verify(Counters counters) {
    verifier.verify(counters);
  }
}
