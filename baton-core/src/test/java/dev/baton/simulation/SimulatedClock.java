package dev.baton.simulation;

import dev.baton.internal.support.Ticker;
import java.util.List;

/** A clock with a random origin, and a rate within 0.5% of simulated time. */
final class SimulatedClock implements Ticker {
  private static final long MAX_DRIFT_PPM = 4900;

  private final EventLoop loop;
  private final double rate;
  private long originNanos;

  SimulatedClock(EventLoop loop, SimulationRandom random, long originNanos) {
    this.loop = loop;
    this.rate = 1 + random.pick(List.of(-1, 0, 1)) * MAX_DRIFT_PPM / 1e6;
    this.originNanos = originNanos;
  }

  @Override
  public long nanoTime() {
    return originNanos + (long) (loop.getNowNanos() * rate);
  }

  /** Returns the simulated time in which this clock advances by at least {@code nanos}. */
  long toSimulatedNanos(long nanos) {
    return (long) (nanos / rate) + 3;
  }

  /** Only the store has a wall clock that can step. */
  void step(long nanos) {
    originNanos += nanos;
  }
}
