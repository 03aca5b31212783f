package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.pollWithin;
import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static dev.baton.testkit.Timeouts.TIMING_TOLERANCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.JobRun;
import dev.baton.JobRun.Outcome;
import dev.baton.Lease;
import dev.baton.Tick;
import dev.baton.spi.LockStore;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.VersionedRecord;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Jobs that run once per tick, and their stored records. */
interface JobContract extends Contract {
  Duration PERIOD = Duration.ofMillis(400);

  /** Covers the rounding of a store's clock, and the allowance for clock drift. */
  Duration CLOCK_TOLERANCE = Duration.ofMillis(20);

  @Test
  default void eachScheduledTickRunsOnceAndIsRecorded() {
    JobOutcomeRecorder outcomes = new JobOutcomeRecorder();
    Baton client = context().connect(builder -> builder.listener(outcomes));
    List<Baton> nodes = List.of(context().connect(), context().connect(), context().connect());
    assertThat(client.lastRun(JOB)).isEmpty();
    Instant start = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    AtomicInteger runCount = new AtomicInteger();
    for (int second = 0; second < 10; second++) {
      Tick tick = Contract.createHourlyTick(start.plusSeconds(second));
      List<TestThread<Outcome>> calls =
          nodes.stream()
              .map(node ->
                  TestThread.start(
                      () -> node.runOnce(JOB, tick, lease -> runCount.incrementAndGet())))
              .toList();
      assertThat(calls.stream().map(call -> awaitResult(call)))
          .containsExactlyInAnyOrder(Outcome.SUCCEEDED, Outcome.SKIPPED, Outcome.SKIPPED);
    }
    assertThat(
            client.runOnce(
                JOB, Contract.createHourlyTick(start), lease -> runCount.incrementAndGet()))
        .isEqualTo(Outcome.SKIPPED);
    assertThat(runCount).hasValue(10);
    JobRun last = client.lastRun(JOB).orElseThrow();
    assertThat(last.host()).isNotBlank();
    assertThat(last)
        .isEqualTo(
            new JobRun(
                start.plusSeconds(9),
                last.host(),
                ProcessHandle.current().pid(),
                Outcome.SUCCEEDED));

    Tick failing = Contract.createHourlyTick(start.plusSeconds(10));
    IOException failure = new IOException("the disk is full");
    Baton.Job<IOException> failingJob =
        lease -> {
          throw failure;
        };
    assertThatThrownBy(() -> client.runOnce(JOB, failing, failingJob)).isSameAs(failure);
    assertThat(getLastOutcome(nodes.get(0))).isEqualTo(Outcome.FAILED);
    assertThat(client.runOnce(JOB, failing, lease -> {})).isEqualTo(Outcome.SKIPPED);
    assertThat(client.runOnce("another", failing, lease -> {})).isEqualTo(Outcome.SUCCEEDED);
    outcomes.await(Outcome.SKIPPED, Outcome.FAILED, Outcome.SKIPPED, Outcome.SUCCEEDED);
    awaitOnlyLocksInUse(client);
  }

  @Test
  default void fixedRateRunsOncePerPeriodAcrossNodes() {
    long start = System.nanoTime();
    List<Long> startNanos = pollRunOnce(Tick.fixedRate(PERIOD), 4, Duration.ZERO);
    for (int run = 1; run < startNanos.size(); run++) {
      assertThat(Duration.ofNanos(startNanos.get(run) - start))
          .isGreaterThan(
              PERIOD.multipliedBy(run).minus(PERIOD.dividedBy(2)).minus(CLOCK_TOLERANCE));
    }
  }

  @Test
  default void fixedDelayCountsFromTheEndOfTheLastRun() {
    List<Long> startNanos = pollRunOnce(Tick.fixedDelay(PERIOD), 2, SHORT_WAIT);
    assertThat(Duration.ofNanos(startNanos.get(1) - startNanos.get(0)))
        .isGreaterThan(SHORT_WAIT.plus(PERIOD).minus(CLOCK_TOLERANCE));
  }

  @Test
  default void longRunIsNotOverlappedAndIsInterruptedWhenItsLeaseIsLost() {
    context().useShortLease();
    Baton runner = context().connect();
    Baton other = context().connect();
    Instant now = Instant.now();
    CompletableFuture<Lease> running = new CompletableFuture<>();
    TestThread<Outcome> run =
        TestThread.start(() -> {
          Outcome outcome =
              runner.runOnce(
                  JOB,
                  Contract.createHourlyTick(now),
                  lease -> {
                    running.complete(lease);
                    Thread.sleep(TEST_TIMEOUT.multipliedBy(2).toMillis());
                  });
          assertThat(Thread.interrupted()).as("the interrupt flag after runOnce").isFalse();
          return outcome;
        });
    assertThat(awaitResult(running).name()).isEqualTo("job:" + JOB);
    assertThat(getLastOutcome(other)).isEqualTo(Outcome.STARTED);
    Tick next = Contract.createHourlyTick(now.plusSeconds(1));
    for (Tick tick :
        List.of(next, Tick.fixedRate(CLOCK_TOLERANCE), Tick.fixedDelay(CLOCK_TOLERANCE))) {
      assertThat(other.runOnce(JOB, tick, lease -> {})).isEqualTo(Outcome.SKIPPED);
      assertThat(runner.runOnce(JOB, tick, lease -> {})).isEqualTo(Outcome.SKIPPED);
    }

    breakHolder(other, "job:" + JOB);
    assertThat(awaitResult(run)).isEqualTo(Outcome.LOST);
    waitUntil(() -> getLastOutcome(other) == Outcome.LOST);
    awaitOnlyLocksInUse(other);
    assertThat(other.runOnce(JOB, Contract.createHourlyTick(now), lease -> {}))
        .isEqualTo(Outcome.SKIPPED);
    assertThat(other.runOnce(JOB, next, lease -> {})).isEqualTo(Outcome.SUCCEEDED);
  }

  @Test
  default void recordKeepsItsHighestVersionUntilItExpires() throws InterruptedException {
    LockStore writer = context().openStore();
    LockStore reader = context().openStore();
    Lease sameNameLease = acquireLock(context().connect());
    // A double cannot distinguish version from version - 1.
    long version = (1L << 60) + 1;
    String text = "a b;c|d:e,\"f\" \\ %s é😀";
    long start = System.nanoTime();
    writeRecord(writer, version, "replaced", TEST_TIMEOUT);
    writeRecord(writer, version, text, TEST_TIMEOUT);
    writeRecord(reader, version - 1, "older", TEST_TIMEOUT);
    writeRecord(reader, 9, "much older", TEST_TIMEOUT);
    sleepFor(SHORT_WAIT);
    VersionedRecord stored = readRecord(reader).orElseThrow();
    assertThat(stored.version()).isEqualTo(version);
    assertThat(stored.text()).isEqualTo(text);
    assertThat(stored.age())
        .isBetween(
            SHORT_WAIT.minus(CLOCK_TOLERANCE),
            Duration.ofNanos(System.nanoTime() - start).plus(CLOCK_TOLERANCE));

    writeRecord(writer, version + 1, "brief", SHORT_WAIT);
    pollWithin(SHORT_WAIT.plus(TIMING_TOLERANCE)).until(() -> readRecord(reader).isEmpty());
    writeRecord(writer, 1, "new", TEST_TIMEOUT);
    assertThat(readRecord(reader).map(VersionedRecord::text)).contains("new");
    assertThat(sameNameLease.release()).isTrue();
  }

  /** Calls {@code runOnce} on two nodes every 10 ms, and returns the start time of each run. */
  private List<Long> pollRunOnce(Tick tick, int runCount, Duration jobDuration) {
    List<Baton> nodes = List.of(context().connect(), context().connect());
    List<Long> startNanos = new ArrayList<>();
    Baton.Job<RuntimeException> job =
        lease -> {
          startNanos.add(System.nanoTime());
          sleepFor(jobDuration);
        };
    pollWithin(
            tick.period()
                .plus(jobDuration)
                .multipliedBy(runCount)
                .plus(TIMING_TOLERANCE.multipliedBy(2)))
        .until(() -> {
          nodes.forEach(node -> node.runOnce(JOB, tick, job));
          return startNanos.size() >= runCount;
        });
    return startNanos;
  }

  private static void writeRecord(LockStore store, long version, String text, Duration retention) {
    CompletableFuture<?> written =
        store.execute(new StoreQuery.WriteRecord(NAME, version, text, retention));
    store.flush();
    awaitResult(written);
  }

  private static Optional<VersionedRecord> readRecord(LockStore store) {
    CompletableFuture<Optional<VersionedRecord>> stored =
        store.execute(new StoreQuery.ReadRecord(NAME));
    store.flush();
    return awaitResult(stored);
  }
}
