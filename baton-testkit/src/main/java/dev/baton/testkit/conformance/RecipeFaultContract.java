package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.awaitFailure;
import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.pollWithin;
import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Await.waitUntilAsserted;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static dev.baton.testkit.Timeouts.TIMING_TOLERANCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Election;
import dev.baton.JobRun;
import dev.baton.JobRun.Outcome;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.Tick;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.conformance.ChildJvmClient.Command;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Readers, permits, leaders, jobs and breaks, when a process or the store fails. */
interface RecipeFaultContract extends ServerContract {
  @Test
  @Tag(StoreConformance.EXPENSIVE)
  default void killedProcessReleasesEveryModeAndLeavesOnlyItsJobRecord() {
    context().useShortLease();
    context()
        .connect()
        .runOnce(JOB, Contract.createHourlyTick(Instant.now().minusSeconds(60)), lease -> {});
    long entryCountWithOneRecord = countStoredEntries();
    Baton client = context().connect();
    boolean permits = supportsSemaphores();
    ChildJvmClient child = context().register(new ChildJvmClient(server().url()));
    child.execute(Command.READ_LEAD_AND_RUN);
    List<CompletableFuture<Lease>> successors = new ArrayList<>();
    if (permits) {
      child.execute(Command.TAKE_TWO_OF_THREE_PERMITS);
      client.on(ChildJvmClient.POOL).permits(1, 3).acquire(Duration.ZERO).close();
      successors.add(client.on(ChildJvmClient.POOL).permits(3, 3).acquireAsync(TEST_TIMEOUT));
    }
    successors.add(client.on(NAME, "another").acquireAsync(TEST_TIMEOUT));
    Election election = client.elect(ChildJvmClient.ROLE, term -> {}, () -> {});
    assertThat(election.leader().orElseThrow().pid()).isEqualTo(child.jvm.pid());
    assertThat(successors).noneMatch(CompletableFuture::isDone);

    child.jvm.kill();
    // A killed holder cannot acknowledge the break, so the lock is still granted at expiry.
    breakHolder(client, NAME);
    pollWithin(CrashContract.TAKEOVER_TIME.plus(TIMING_TOLERANCE))
        .until(
            () -> election.isLeader() && successors.stream().allMatch(CompletableFuture::isDone));
    successors.forEach(successor -> awaitResult(successor).close());
    election.close();
    awaitOnlyLocksInUse(client);
    JobRun unfinished = client.lastRun(JOB).orElseThrow();
    assertThat(unfinished.pid()).isEqualTo(child.jvm.pid());
    assertThat(unfinished.outcome()).isEqualTo(Outcome.STARTED);
    assertThat(client.runOnce(JOB, Contract.createHourlyTick(unfinished.tick()), lease -> {}))
        .isEqualTo(Outcome.SKIPPED);
    assertThat(
            client.runOnce(
                JOB, Contract.createHourlyTick(unfinished.tick().plusSeconds(1)), lease -> {}))
        .isEqualTo(Outcome.SUCCEEDED);
    client.close();
    waitUntilAsserted(() -> assertThat(countStoredEntries()).isEqualTo(entryCountWithOneRecord));
  }

  @Test
  @Tag(StoreConformance.EXPENSIVE)
  default void shortJobIsNotRepeatedAfterItsNodeExits() {
    context().useShortLease();
    Instant tick;
    try (ChildJvmClient early = new ChildJvmClient(server().url())) {
      tick = Instant.parse(early.execute(Command.RUN_SHORT_JOB));
    }
    sleepFor(CrashContract.TAKEOVER_TIME);
    Baton late = context().connect();
    assertThat(late.runOnce(JOB, Contract.createHourlyTick(tick), lease -> {}))
        .isEqualTo(Outcome.SKIPPED);
    assertThat(getLastOutcome(late)).isEqualTo(Outcome.SUCCEEDED);
  }

  @Test
  @Tag(StoreConformance.EXPENSIVE)
  default void brokenLockOfSuspendedHolderIsGrantedAfterItsLeaseExpires() {
    context().useShortLease();
    Baton admin = context().connect();
    FaultProxy proxy = startProxy();
    ChildJvmClient suspended = context().register(new ChildJvmClient(getProxiedUrl(proxy)));
    long token = suspended.acquire();
    CompletableFuture<Lease> next = enqueueWaiter(context().connect());
    suspended.jvm.suspend();
    // The client is not notified of the break, so it must detect the loss from its own clock.
    proxy.partition();
    breakHolder(admin, NAME);
    assertThat(next).succeedsWithin(CrashContract.TAKEOVER_TIME.plus(TIMING_TOLERANCE));
    suspended.send(Command.IS_VALID);
    suspended.jvm.resume();
    assertThat(suspended.readResponse()).isEqualTo("false");
    assertThat(awaitResult(next).token()).isGreaterThan(token);
  }

  @Test
  default void partitionedClientLosesLeadershipAndSkipsJobsUntilHealed() {
    context().useShortLease();
    FaultProxy proxy = startProxy();
    JobOutcomeRecorder outcomes = new JobOutcomeRecorder();
    Baton client =
        context().connect(builder -> builder.url(getProxiedUrl(proxy)).listener(outcomes));
    AtomicInteger revokedCount = new AtomicInteger();
    Election partitioned = client.elect(NAME, term -> {}, revokedCount::incrementAndGet);
    waitUntil(partitioned::isLeader);
    CompletableFuture<Boolean> twoLeaders = new CompletableFuture<>();
    Election competitor =
        context()
            .connect()
            .elect(NAME, term -> twoLeaders.complete(partitioned.isLeader()), () -> {});

    proxy.partition();
    Instant now = Instant.now();
    Tick tick = Tick.at(now, now.plus(SHORT_WAIT));
    AtomicInteger runCount = new AtomicInteger();
    Baton.Job<RuntimeException> job = lease -> runCount.incrementAndGet();
    List<TestThread<?>> queries =
        List.of(
            TestThread.start(() -> client.lastRun(JOB)),
            TestThread.start(() -> client.list("")),
            TestThread.start(() -> client.breakLock("free", 1)),
            TestThread.start(partitioned::leader));
    assertThat(client.runOnce(JOB, tick, job)).isEqualTo(Outcome.STORE_UNAVAILABLE);
    assertThat(runCount).hasValue(0);
    outcomes.await(Outcome.STORE_UNAVAILABLE);
    queries.forEach(
        query -> assertThat(awaitFailure(query)).isInstanceOf(StoreUnavailableException.class));
    assertThat(awaitResult(twoLeaders)).isFalse();
    waitUntil(() -> revokedCount.get() == 1);

    proxy.heal();
    competitor.close();
    waitUntil(partitioned::isLeader);
    waitUntil(() -> client.runOnce(JOB, tick, job) != Outcome.STORE_UNAVAILABLE);
    assertThat(runCount).hasValue(1);
  }
}
