package dev.baton.bench;

import java.util.Collections;
import java.util.List;

/** The counts of one run's measured phase. */
record RunResult(
    List<Long> operationCountByThread, double seconds, double p99WaitMillis, double jitSeconds) {
  long countLocks() {
    return operationCountByThread.stream().mapToLong(Long::longValue).sum();
  }

  double minShare() {
    return (double) Collections.min(operationCountByThread)
        * operationCountByThread.size()
        / countLocks();
  }
}
