package dev.baton.testkit.chaos;

import static dev.baton.spi.Mode.EXCLUSIVE;
import static dev.baton.spi.Mode.READ;
import static dev.baton.testkit.chaos.Violation.Kind.NO_RECOVERY;
import static dev.baton.testkit.chaos.Violation.Kind.OVERLAP;
import static dev.baton.testkit.chaos.Violation.Kind.OVER_CAPACITY;
import static dev.baton.testkit.chaos.Violation.Kind.TICK_REPEATED;
import static dev.baton.testkit.chaos.Violation.Kind.TOKEN_NOT_INCREASING;
import static dev.baton.testkit.chaos.Violation.Kind.TOO_FEW_GRANTS;
import static dev.baton.testkit.chaos.Violation.Kind.UNEXPECTED_ERROR;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.spi.Mode;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class HistoryCheckerTest {
  private static final HistoryChecker SAFETY_ONLY =
      new HistoryChecker(List.of(), List.of(), 0, 0, Set.of(), List.of());

  @Test
  void acceptsConsecutiveHoldsInAnyInputOrder() {
    assertThat(
            check(SAFETY_ONLY, createHold(9, 30, 30), createHold(1, 0, 10), createHold(2, 10, 20)))
        .isEmpty();
  }

  @Test
  void checksEachNameSeparately() {
    assertThat(
            check(
                SAFETY_ONLY,
                createHold(5, 0, 10),
                new HoldInterval("a", "other", EXCLUSIVE, 1, 5, 15)))
        .isEmpty();
  }

  @Test
  void findsAnOverlapOfOneNanosecond() {
    assertThat(check(SAFETY_ONLY, createHold(1, 0, 10), createHold(2, 9, 20)))
        .containsExactly(OVERLAP);
  }

  @Test
  void findsEveryHoldInsideALongOne() {
    assertThat(
            check(SAFETY_ONLY, createHold(1, 0, 100), createHold(2, 10, 10), createHold(3, 50, 60)))
        .containsExactly(OVERLAP, OVERLAP);
  }

  @Test
  void findsARepeatedToken() {
    assertThat(check(SAFETY_ONLY, createHold(1, 0, 1), createHold(1, 2, 3)))
        .containsExactly(TOKEN_NOT_INCREASING);
  }

  @Test
  void comparesATokenWithAllEarlierOnes() {
    assertThat(check(SAFETY_ONLY, createHold(100, 0, 1), createHold(1, 2, 3), createHold(2, 4, 5)))
        .containsExactly(TOKEN_NOT_INCREASING, TOKEN_NOT_INCREASING);
  }

  @Test
  void rejectsARunWithTooFewGrants() {
    HistoryChecker checker = new HistoryChecker(List.of(), List.of(), 0, 2, Set.of(), List.of());
    assertThat(check(checker, createHold(1, 0, 1))).containsExactly(TOO_FEW_GRANTS);
    assertThat(check(checker, createHold(1, 0, 1), createHold(2, 2, 3))).isEmpty();
  }

  @Test
  void requiresAGrantForEveryClientAfterTheLastFault() {
    HistoryChecker checker =
        new HistoryChecker(List.of("name"), List.of("a", "b"), 50, 0, Set.of(), List.of());
    HoldInterval afterwards = createHold(2, 70, 80);
    assertThat(check(checker, new HoldInterval("b", "name", EXCLUSIVE, 1, 40, 60), afterwards))
        .containsExactly(NO_RECOVERY);
    assertThat(check(checker, new HoldInterval("b", "name", EXCLUSIVE, 1, 55, 60), afterwards))
        .isEmpty();
  }

  @Test
  void reportsUnexpectedErrors() {
    assertThat(
            SAFETY_ONLY.check(new History(List.of(), List.of(), Map.of(), 0, List.of("failure"))))
        .containsExactly(new Violation(UNEXPECTED_ERROR, "failure"));
  }

  @Test
  void allowsReadersToOverlapOnlyOtherReaders() {
    HoldInterval reader = createHold(READ, 2, 10, 100);
    assertThat(check(SAFETY_ONLY, reader, createHold(READ, 2, 20, 30), createHold(3, 100, 110)))
        .isEmpty();
    assertThat(check(SAFETY_ONLY, reader, createHold(READ, 3, 20, 30), createHold(4, 40, 50)))
        .containsExactly(OVERLAP);
    assertThat(check(SAFETY_ONLY, createHold(1, 0, 11), reader)).containsExactly(OVERLAP);
    assertThat(check(SAFETY_ONLY, reader, createHold(Mode.permits(1, 3), 3, 20, 30)))
        .containsExactly(OVERLAP);
  }

  @Test
  void sumsConcurrentlyHeldPermits() {
    HoldInterval twoPermits = createHold(Mode.permits(2, 3), 1, 0, 100);
    HoldInterval onePermit = createHold(Mode.permits(1, 3), 2, 10, 20);
    assertThat(check(SAFETY_ONLY, twoPermits, onePermit, createHold(onePermit.mode(), 3, 20, 30)))
        .isEmpty();
    assertThat(check(SAFETY_ONLY, twoPermits, onePermit, createHold(onePermit.mode(), 3, 19, 30)))
        .containsExactly(OVER_CAPACITY);
    assertThat(check(SAFETY_ONLY, twoPermits, createHold(2, 10, 20))).containsExactly(OVERLAP);
  }

  @Test
  void comparesASharedTokenOnlyWithExclusiveOnes() {
    HoldInterval writer = createHold(5, 0, 1);
    HoldInterval reader = createHold(READ, 9, 2, 3);
    assertThat(check(SAFETY_ONLY, writer, reader, createHold(READ, 6, 4, 5), createHold(10, 6, 7)))
        .isEmpty();
    assertThat(check(SAFETY_ONLY, writer, reader, createHold(READ, 5, 4, 5)))
        .containsExactly(TOKEN_NOT_INCREASING);
    assertThat(check(SAFETY_ONLY, writer, reader, createHold(READ, 6, 4, 5), createHold(9, 6, 7)))
        .containsExactly(TOKEN_NOT_INCREASING);
  }

  @Test
  void findsATickThatRanAgainOrAfterALaterOne() {
    assertThat(checkRuns(List.of(), createRun(2, 20), createRun(1, 10), createRun(5, 30)))
        .isEmpty();
    assertThat(checkRuns(List.of(), createRun(1, 10), createRun(1, 20)))
        .containsExactly(TICK_REPEATED);
    assertThat(checkRuns(List.of(), createRun(2, 10), createRun(1, 20)))
        .containsExactly(TICK_REPEATED);
  }

  @Test
  void allowsRepeatedTickOnlyAfterDataLoss() {
    List<DataLoss> loss = List.of(new DataLoss(40, 50));
    assertThat(checkRuns(loss, createRun(1, 10), createRun(1, 60))).isEmpty();
    assertThat(checkRuns(loss, createRun(1, 10), createRun(1, 30))).containsExactly(TICK_REPEATED);
    assertThat(checkRuns(loss, createRun(1, 10), createRun(1, 60), createRun(1, 70)))
        .containsExactly(TICK_REPEATED);
  }

  @Test
  void rejectsARunThatLacksAnOperationType() {
    HistoryChecker checker =
        new HistoryChecker(
            List.of(), List.of(), 0, 0, Set.of(OperationType.READ, OperationType.TERM), List.of());
    assertThat(
            checker.check(
                new History(List.of(), List.of(), Map.of(OperationType.READ, 1), 0, List.of())))
        .containsExactly(new Violation(TOO_FEW_GRANTS, "no operation of type TERM"));
  }

  private static JobExecution createRun(long tick, long started) {
    return new JobExecution("a", tick, started - 1, started);
  }

  private static List<Violation.Kind> checkRuns(List<DataLoss> losses, JobExecution... runs) {
    return new HistoryChecker(List.of(), List.of(), 0, 0, Set.of(), losses)
        .check(new History(List.of(), List.of(runs), Map.of(), 0, List.of())).stream()
            .map(Violation::kind)
            .toList();
  }

  private static HoldInterval createHold(long token, long from, long until) {
    return createHold(EXCLUSIVE, token, from, until);
  }

  private static HoldInterval createHold(Mode mode, long token, long from, long until) {
    return new HoldInterval("a", "name", mode, token, from, until);
  }

  private static List<Violation.Kind> check(HistoryChecker checker, HoldInterval... holds) {
    return checker.check(new History(List.of(holds), List.of(), Map.of(), 0, List.of())).stream()
        .map(Violation::kind)
        .toList();
  }
}
