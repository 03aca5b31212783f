package dev.baton.bench;

import java.time.Duration;
import java.util.List;

/** The running servers of a lock store. */
interface Deployment extends AutoCloseable {
  Duration FAR_ROUND_TRIP = Duration.ofMillis(1);

  String url(Workload.Distance distance);

  /** Differs from {@link #url} if each library of a suite has its own store. */
  default String getUrlFor(Library library, Workload.Distance distance) {
    return url(distance);
  }

  /** The CPU time that all of the store's processes have used. */
  Duration cpuTime();

  /** What {@link #countCommands} counts, in the plural. */
  String getCommandUnit();

  /** Returns the number of commands that the store has executed. */
  long countCommands();

  /** Returns the maximum delay before a command appears in {@link #countCommands}. */
  default Duration getStatisticsDelay() {
    return Duration.ZERO;
  }

  /** Returns gauges for the size of Baton's data in the store. */
  List<Gauge> createSizeGauges();

  /** Returns the product, version and settings, for the report. */
  String describe();

  /** Returns one class from each peer library and driver whose version the report lists. */
  List<Class<?>> getLibraryClasses();

  @Override
  void close();
}
