package dev.baton.bench.faults;

import dev.baton.bench.clients.TryLockClient;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** Servers that Baton and its peer use together, and the events that start a recovery on them. */
interface RecoveryDeployment extends AutoCloseable {
  /**
   * One event. It can occur any number of times.
   *
   * @param target Baton's longest stall with three clients; on SQL, in addition to the downtime
   * @param isScaled whether it is also measured with many clients and many locks
   * @param preparation runs before the callers start
   * @param injection returns once the primary is available
   */
  record Event(
      String title, Duration target, boolean isScaled, Runnable preparation, Runnable injection) {
    Event(String title, Duration target, boolean isScaled, Runnable injection) {
      this(title, target, isScaled, () -> {}, injection);
    }
  }

  String url();

  List<Event> getEvents();

  default boolean isSql() {
    return false;
  }

  /** Returns names that the events affect as they do {@link FaultScenario#HELD}. */
  default List<String> findCallerNames(TryLockClient client, int count) {
    return IntStream.range(0, count).mapToObj(index -> "caller:" + index).toList();
  }

  @Override
  void close();
}
