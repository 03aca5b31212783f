package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Await.pollWithin;
import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static dev.baton.testkit.Timeouts.TIMING_TOLERANCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Election;
import dev.baton.Holder;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** Leader election. */
interface ElectionContract extends Contract {
  @Test
  default void nextLeaderIsElectedAfterRevokedCallbackReturns() {
    List<String> events = new CopyOnWriteArrayList<>();
    Baton limited =
        context()
            .connect(
                builder -> builder.maxHold(SHORT_WAIT.dividedBy(4)).closeTimeout(TEST_TIMEOUT));
    Election first = startCandidate(limited, "first", events);
    waitUntil(first::isLeader);
    Baton closing = context().connect(builder -> builder.closeTimeout(TEST_TIMEOUT));
    Election second = startCandidate(closing, "second", events);
    waitUntil(() -> countWaiters(limited, NAME) == 1);
    Election withdrawn = startCandidate(context().connect(), "withdrawn", events);
    waitUntil(() -> countWaiters(limited, NAME) == 2);
    Election third =
        startCandidate(
            context().connect(builder -> builder.closeTimeout(TEST_TIMEOUT)), "third", events);
    assertHoldsFor(
        SHORT_WAIT,
        () ->
            assertThat(List.of(first, second, third))
                .filteredOn(Election::isLeader)
                .containsExactly(first));
    Holder leader = second.leader().orElseThrow();
    assertThat(leader.pid()).isEqualTo(ProcessHandle.current().pid());
    assertThat(closing.snapshot().elections()).containsExactly(second);

    withdrawn.close();
    first.close();
    assertThat(first.isLeader()).isFalse();
    assertThat(limited.snapshot().elections()).isEmpty();
    waitUntil(() -> events.contains("second elected"));
    assertThat(third.leader().orElseThrow().token()).isGreaterThan(leader.token());
    closing.close();
    // The timeout is far less than the lease, so the role was released and did not expire.
    pollWithin(TIMING_TOLERANCE.multipliedBy(2)).until(() -> events.contains("third elected"));
    third.close();
    third.close();

    assertThat(events)
        .containsExactly(
            "first elected",
            "first revoked",
            "second elected",
            "second revoked",
            "third elected",
            "third revoked");
    awaitOnlyLocksInUse(limited);
    assertThat(third.leader()).isEmpty();
  }

  /** The revoked callback is slow, to expose a successor that does not wait for it. */
  private static Election startCandidate(Baton client, String candidateName, List<String> events) {
    return client.elect(
        NAME,
        term -> events.add(candidateName + " elected"),
        () -> {
          sleepFor(SHORT_WAIT.dividedBy(2));
          events.add(candidateName + " revoked");
        });
  }
}
