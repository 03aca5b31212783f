package dev.baton.bench.soak;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The samples of one quantity that should stay flat. */
public final class Series {
  public static final String RULE =
      "The first quarter of the samples is warm-up. A series grows if the minimum of the last"
          + " quarter is above the maximum of the second by more than its tolerance.";

  private final double tolerance;
  private final List<Double> samples = new ArrayList<>();

  public Series(double tolerance) {
    this.tolerance = tolerance;
  }

  public void add(double sample) {
    samples.add(sample);
  }

  public double tolerance() {
    return tolerance;
  }

  /** Compares a minimum with a maximum: a leak raises every sample, and a load peak only some. */
  public double computeRise() {
    int quarter = samples.size() / 4;
    return Collections.min(samples.subList(samples.size() - quarter, samples.size()))
        - Collections.max(samples.subList(quarter, 2 * quarter));
  }

  public boolean isGrowing() {
    return computeRise() > tolerance;
  }
}
