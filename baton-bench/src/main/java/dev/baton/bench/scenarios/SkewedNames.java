package dev.baton.bench.scenarios;

import dev.baton.bench.clients.LockClient;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Names with a counter each, of which the nth is used 1/n as often as the first. */
public final class SkewedNames implements Scenario {
  private static final int NAME_COUNT = 50;

  private final String prefix;
  private final CounterVerifier verifier = new CounterVerifier(NAME_COUNT);
  private final double[] cumulativeWeights =
      IntStream.rangeClosed(1, NAME_COUNT).mapToDouble(rank -> 1.0 / rank).toArray();

  public SkewedNames(String prefix) {
    this.prefix = prefix;
    Arrays.parallelPrefix(cumulativeWeights, Double::sum);
  }

  @Override
  public ThreadTask createTask(LockClient client, int threadIndex, int globalThreadIndex) {
    SplittableRandom random = new SplittableRandom(globalThreadIndex);
    return (counters, onWaitEnd) -> {
      int found =
          Arrays.binarySearch(
              cumulativeWeights, random.nextDouble(cumulativeWeights[NAME_COUNT - 1]));
      int selected = found < 0 ? -found - 1 : found;
      client.withLock(
          prefix + ":" + selected,
          () -> {
            onWaitEnd.run();
            verifier.add(counters, selected, 1);
          });
    };
  }

  @Override
  public void verify(Counters counters) {
    verifier.verify(counters);
  }
}
