package dev.baton.bench;

import java.util.Comparator;
import java.util.List;

/**
 * The durations of script calls.
 *
 * @param slowMicros the durations of at least {@link SlowLog#MIN_LOGGED_MICROS}, longest first
 */
record ScriptTimes(long calls, long totalMicros, List<Long> slowMicros) {
  ScriptTimes {
    slowMicros = slowMicros.stream().sorted(Comparator.reverseOrder()).toList();
  }

  /** Returns the longest duration after {@code skipped} longer ones, or 0 if it was not logged. */
  long getLongestAfterSkipping(long skipped) {
    return slowMicros.stream().skip(skipped).findFirst().orElse(0L);
  }

  double meanMillis() {
    return totalMicros / 1e3 / Math.max(1, calls);
  }

  long countOver(long micros) {
    return slowMicros.stream().filter(time -> time > micros).count();
  }

  static String formatMillis(long micros) {
    return micros == 0
        ? "under " + Table.formatNumber(SlowLog.MIN_LOGGED_MICROS / 1e3, 1)
        : Table.formatNumber(micros / 1e3, 1);
  }
}
