package dev.baton.bench;

import java.lang.management.ManagementFactory;
import java.util.function.DoubleSupplier;

/**
 * A size that a soak test samples.
 *
 * @param tolerance the increase that does not count as growth
 */
record Gauge(String title, double tolerance, DoubleSupplier sampler) {
  /** The approximate number of fields, rows or nodes that the calls in flight store. */
  static final int ENTRY_COUNT_TOLERANCE = 10;

  static long measureLiveHeapBytes() {
    var memory = ManagementFactory.getMemoryMXBean();
    memory.gc();
    return memory.getHeapMemoryUsage().getUsed();
  }
}
