package dev.baton.testkit.chaos;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;

/** The seeded source of a fault's targets and durations. */
public record FaultRandom(RandomGenerator random, Duration lease) {
  /** Returns one random element of {@code choices}. */
  public <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** Returns {@code count} distinct random elements of {@code choices}. */
  public <T> List<T> pickDistinct(List<T> choices, int count) {
    List<T> remaining = new ArrayList<>(choices);
    while (remaining.size() > count) {
      remaining.remove(random.nextInt(remaining.size()));
    }
    return remaining;
  }

  /** Sleeps for a random time between {@code minLeases} and {@code maxLeases} times the lease. */
  public void sleepLeases(double minLeases, double maxLeases) {
    try {
      Thread.sleep((long) (lease.toMillis() * random.nextDouble(minLeases, maxLeases)));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("The chaos run was interrupted", e);
    }
  }
}
