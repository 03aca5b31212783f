package dev.baton.bench.scenarios;

import dev.baton.bench.clients.LockAdapter;
import dev.baton.bench.clients.LockClient;
import java.util.SplittableRandom;

/** One read-write lock. A reader GETs a counter, and a writer GETs and SETs it. */
public final class ReadsAndWrites implements Scenario {
  private final String name;
  private final int readPercent;
  private final CounterVerifier verifier = new CounterVerifier(1);
  private final ExclusionChecker exclusionChecker =
      new ExclusionChecker(
          ExclusionChecker.ALL_PERMITS, "A writer held the lock concurrently with another holder");

  public ReadsAndWrites(String name, int readPercent) {
    this.name = name;
    this.readPercent = readPercent;
  }

  @Override
  public ThreadTask createTask(LockClient client, int threadIndex, int globalThreadIndex) {
    LockAdapter reader = client.primitives().readLock(name);
    LockAdapter writer = client.primitives().writeLock(name);
    SplittableRandom random = new SplittableRandom(globalThreadIndex);
    return (counters, onWaitEnd) -> {
      if (random.nextInt(100) < readPercent) {
        reader.run(() -> {
          onWaitEnd.run();
          exclusionChecker.runChecked(1, () -> counters.read(0));
        });
      } else {
        writer.run(() -> {
          onWaitEnd.run();
          exclusionChecker.runChecked(
              ExclusionChecker.ALL_PERMITS, () -> verifier.add(counters, 0, 1));
        });
      }
    };
  }

  @Override
  public void verify(Counters counters) {
    verifier.verify(counters);
  }
}
