package dev.baton.simulation;

import java.util.List;
import java.util.SplittableRandom;

/** The only source of randomness in a run. */
final class SimulationRandom {
  private final SplittableRandom random;

  SimulationRandom(long seed) {
    random = new SplittableRandom(seed);
  }

  boolean nextChance(double probability) {
    return random.nextDouble() < probability;
  }

  /** Both bounds are inclusive. */
  int nextInt(int min, int max) {
    return random.nextInt(min, max + 1);
  }

  long nextLong(long min, long max) {
    return random.nextLong(min, max + 1);
  }

  /** Returns a value whose order of magnitude is uniformly distributed. */
  long nextLogUniform(long min, long max) {
    return (long) (min * StrictMath.pow((double) max / min, random.nextDouble()));
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
