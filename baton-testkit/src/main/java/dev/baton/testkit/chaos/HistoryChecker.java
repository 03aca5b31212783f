package dev.baton.testkit.chaos;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.baton.spi.Mode;
import dev.baton.testkit.chaos.Violation.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Checks a history for violated guarantees.
 *
 * @param clients the clients alive at the end; each must have held each name since {@code
 *     faultsEndNanos}
 * @param faultsEndNanos when the last fault was repaired
 * @param expectedOperations the operations that must have occurred at least once
 * @param dataLosses the intervals in which the store may have lost the job's record
 */
record HistoryChecker(
    List<String> names,
    List<String> clients,
    long faultsEndNanos,
    long minGrantCount,
    Set<OperationType> expectedOperations,
    List<DataLoss> dataLosses) {

  List<Violation> check(History history) {
    List<Violation> violations = new ArrayList<>();
    history.holds().stream()
        .sorted(comparingLong(HoldInterval::startNanos))
        .collect(groupingBy(HoldInterval::name))
        .values()
        .forEach(holds -> {
          checkSharing(holds, violations);
          checkTokens(holds, violations);
        });
    checkTicks(history.runs(), violations);
    checkProgress(history.holds(), violations);
    expectedOperations.stream()
        .filter(operation -> !history.operationCounts().containsKey(operation))
        .forEach(operation ->
            violations.add(
                new Violation(Kind.TOO_FEW_GRANTS, "no operation of type " + operation)));
    history.errors().forEach(error -> violations.add(new Violation(Kind.UNEXPECTED_ERROR, error)));
    return violations;
  }

  /** Terms and the job's runs are exclusive holds, so this covers them too. */
  private static void checkSharing(List<HoldInterval> byStart, List<Violation> violations) {
    List<HoldInterval> open = new ArrayList<>();
    for (HoldInterval hold : byStart) {
      open.removeIf(earlier -> earlier.endNanos() <= hold.startNanos());
      // Does not use Mode.excludes, which is part of the code under test.
      open.stream()
          .filter(earlier -> isExclusive(hold) || earlier.mode().kind() != hold.mode().kind())
          .findFirst()
          .ifPresent(conflicting ->
              violations.add(new Violation(Kind.OVERLAP, hold + " began during " + conflicting)));
      open.add(hold);
      if (hold.mode().kind() == Mode.Kind.PERMITS
          && open.stream().mapToInt(interval -> interval.mode().permits()).sum()
              > hold.mode().capacity()) {
        violations.add(new Violation(Kind.OVER_CAPACITY, "held concurrently: " + open));
      }
    }
  }

  private static void checkTokens(List<HoldInterval> byStart, List<Violation> violations) {
    HoldInterval highest = null;
    HoldInterval highestExclusive = null;
    for (HoldInterval hold : byStart) {
      HoldInterval predecessor = isExclusive(hold) ? highest : highestExclusive;
      if (predecessor != null && hold.token() <= predecessor.token()) {
        violations.add(
            new Violation(Kind.TOKEN_NOT_INCREASING, hold + " came after " + predecessor));
      }
      highest = maxByToken(highest, hold);
      if (isExclusive(hold)) {
        highestExclusive = maxByToken(highestExclusive, hold);
      }
    }
  }

  private static HoldInterval maxByToken(@Nullable HoldInterval earlier, HoldInterval hold) {
    return earlier == null || hold.token() > earlier.token() ? hold : earlier;
  }

  private static boolean isExclusive(HoldInterval hold) {
    return hold.mode().kind() == Mode.Kind.EXCLUSIVE;
  }

  /**
   * After a run, neither its tick nor an earlier one may run, unless its record may have been lost.
   */
  private void checkTicks(List<JobExecution> runs, List<Violation> violations) {
    List<JobExecution> byStart =
        runs.stream().sorted(comparingLong(JobExecution::startedAtNanos)).toList();
    for (int i = 0; i < byStart.size(); i++) {
      JobExecution run = byStart.get(i);
      byStart.subList(0, i).stream()
          .filter(earlier -> earlier.tick() >= run.tick() && !mayHaveLostRecord(earlier, run))
          .findFirst()
          .ifPresent(earlier ->
              violations.add(new Violation(Kind.TICK_REPEATED, run + " came after " + earlier)));
    }
  }

  private boolean mayHaveLostRecord(JobExecution earlier, JobExecution later) {
    return dataLosses.stream()
        .anyMatch(loss ->
            loss.endNanos() > earlier.requestedAtNanos()
                && loss.startNanos() < later.startedAtNanos());
  }

  private void checkProgress(List<HoldInterval> holds, List<Violation> violations) {
    if (holds.size() < minGrantCount) {
      violations.add(
          new Violation(
              Kind.TOO_FEW_GRANTS, holds.size() + " grants, fewer than " + minGrantCount));
    }
    Set<List<String>> served =
        holds.stream()
            .filter(hold -> hold.startNanos() > faultsEndNanos)
            .map(hold -> List.of(hold.client(), hold.name()))
            .collect(toSet());
    for (String client : clients) {
      for (String name : names) {
        if (!served.contains(List.of(client, name))) {
          violations.add(
              new Violation(
                  Kind.NO_RECOVERY, client + " did not get " + name + " after the last fault"));
        }
      }
    }
  }
}
