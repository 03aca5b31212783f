package dev.baton.bench.scenarios;

import dev.baton.bench.clients.LockClient;
import dev.baton.bench.clients.Primitives;
import java.util.SplittableRandom;

/** Moves an amount between two random accounts, under the locks of both. */
public final class Transfers implements Scenario {
  private static final int ACCOUNT_COUNT = 8;

  /** Amounts vary, so that a lost debit and a lost credit do not cancel out. */
  private static final int MAX_AMOUNT = 1_000_000;

  private final String prefix;
  private final CounterVerifier verifier = new CounterVerifier(ACCOUNT_COUNT);

  public Transfers(String prefix) {
    this.prefix = prefix;
  }

  @Override
  public ThreadTask createTask(LockClient client, int threadIndex, int globalThreadIndex) {
    Primitives primitives = client.primitives();
    SplittableRandom random = new SplittableRandom(globalThreadIndex);
    return (counters, onWaitEnd) -> {
      int from = random.nextInt(ACCOUNT_COUNT);
      int to = (from + random.nextInt(1, ACCOUNT_COUNT)) % ACCOUNT_COUNT;
      int amount = random.nextInt(1, MAX_AMOUNT);
      primitives
          .multiLock(prefix + ":" + from, prefix + ":" + to)
          .run(() -> {
            onWaitEnd.run();
            verifier.add(counters, from, -amount);
            verifier.add(counters, to, amount);
          });
    };
  }

  @Override
  public void verify(Counters counters) {
    verifier.verify(counters);
  }
}
