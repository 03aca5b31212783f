package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.measureDuration;
import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static dev.baton.testkit.Timeouts.TIMING_TOLERANCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Election;
import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.LockTimeoutException;
import dev.baton.Locker;
import dev.baton.testkit.Await;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The client-side logic of multi-name locks, elections and jobs. */
interface LocalRecipeContract extends Contract {
  @Test
  default void eachNameIsHeldOnceWithItsOwnToken() {
    Baton client = context().connect();
    Baton other = context().connect();
    long earlier = other.withLock("b", TEST_TIMEOUT, Lease::token);
    Lease all = client.on("c", "a", "b", "a").acquire(Duration.ZERO);
    assertThat(all.names()).containsExactly("a", "b", "c");
    assertThat(all.names()).allMatch(name -> other.tryAcquire(name).isEmpty());
    assertThatIllegalStateException().isThrownBy(all::token);
    assertThatIllegalArgumentException().isThrownBy(() -> all.of("d"));
    assertThat(all.of("b").token()).isGreaterThan(earlier);
    all.close();
    for (String name : all.names()) {
      assertThat(other.withLock(name, Duration.ZERO, Lease::token))
          .isGreaterThan(all.of(name).token());
    }

    assertThat(client.on("b", "b").withLock(TEST_TIMEOUT, Lease::token)).isGreaterThan(earlier);
    assertThatIllegalArgumentException().isThrownBy(() -> client.on(List.of()));
    client.on("a", "b").read().acquire(TEST_TIMEOUT);
    assertThat(other.on("b", "c").read().tryAcquire()).isPresent();
    assertThat(other.on("a", "d").tryAcquire()).isEmpty();
  }

  @Test
  default void multiLockAcquireHasOneDeadlineForAllNames() {
    Locker all = context().connect().on("a", "b", "c");
    Baton other = context().connect();
    other.acquire("c", TEST_TIMEOUT);
    // If the wait restarted when "a" is granted, the call would exceed the timing tolerance.
    Duration releaseDelay = TIMING_TOLERANCE.plus(SHORT_WAIT);
    Duration wait = releaseDelay.plus(SHORT_WAIT);

    Lease first = other.acquire("a", TEST_TIMEOUT);
    TestThread<Duration> acquirer =
        TestThread.start(() ->
            measureDuration(() ->
                assertThatThrownBy(() -> all.acquire(wait))
                    .isInstanceOf(LockTimeoutException.class)));
    sleepFor(releaseDelay);
    first.close();

    assertLatency(wait, wait, awaitResult(acquirer));

    awaitOnlyLocksInUse(other, "c");
  }

  @Test
  default void lossOfOneNameInvalidatesTheCompositeLease() {
    context().useShortLease();
    Baton other = context().connect();
    Lease all = context().connect().on("a", "b", "c").acquire(TEST_TIMEOUT);
    AtomicInteger losses = countLosses(all);
    breakHolder(other, "b");
    other.acquire("b", TEST_TIMEOUT).close();
    assertThat(all.isValid()).isFalse();
    waitUntil(() -> losses.get() > 0);
    assertThatThrownBy(all::close).isInstanceOf(LockLostException.class);
    awaitOnlyLocksInUse(other);
    assertThat(losses).hasValue(1);
  }

  @Test
  default void candidateIsReelectedAfterCallbacksThrowOrBlock() {
    context().useShortLease();
    List<String> events = new CopyOnWriteArrayList<>();
    AtomicInteger termCount = new AtomicInteger();
    Baton observer = context().connect();
    Election election =
        context()
            .connect(builder -> builder.closeTimeout(TEST_TIMEOUT))
            .elect(
                NAME,
                term -> {
                  events.add("elected");
                  if (termCount.incrementAndGet() == 1) {
                    throw new IllegalStateException("a leader that cannot start");
                  }
                  if (Await.awaitInterrupt()) {
                    events.add("interrupted");
                  }
                },
                () -> {
                  events.add("revoked");
                  throw new IllegalStateException("a leader that cannot stop");
                });
    waitUntil(() -> termCount.get() == 2);
    breakHolder(observer, NAME);
    waitUntil(() -> termCount.get() == 3);
    assertThat(election.isLeader()).isTrue();
    election.close();

    assertThat(events)
        .containsExactly(
            "elected",
            "revoked",
            "elected",
            "interrupted",
            "revoked",
            "elected",
            "interrupted",
            "revoked");
    awaitOnlyLocksInUse(observer);
  }

  @Test
  default void jobThatClosesItsOwnLeaseStillThrows() {
    Baton.Job<IOException> job =
        lease -> {
          lease.close();
          throw new IOException("on purpose");
        };
    assertThatIOException()
        .isThrownBy(
            () -> context().connect().runOnce(JOB, Contract.createHourlyTick(Instant.now()), job));
  }
}
