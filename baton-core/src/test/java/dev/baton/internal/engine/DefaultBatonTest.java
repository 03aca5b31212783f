package dev.baton.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.baton.Baton;
import dev.baton.Election;
import dev.baton.Holder;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.engine.dispatch.EngineRuntime;
import dev.baton.internal.support.Ticker;
import dev.baton.spi.StoreSettings;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;

class DefaultBatonTest {
  private static final Duration TEST_TIMEOUT = Duration.ofSeconds(30);
  private static final Duration HOUR = Duration.ofHours(1);

  private final FakeStore store = new FakeStore();

  @Test
  void revokedLockIsReleasedAfterTheEffectiveMarginWhileItsLossActionBlocks() {
    CompletableFuture<Void> testEnded = new CompletableFuture<>();
    // The configured margin is 6 minutes.
    try (Baton baton = Baton.builder().store((_, _) -> store).lease(HOUR).connect()) {
      baton.acquire("a", Duration.ZERO).onLost(testEnded::join);

      store.listeners.get("a").revoked();

      assertThat(store.releaseCalls.get("a")).succeedsWithin(TEST_TIMEOUT);
    } finally {
      testEnded.complete(null);
    }
  }

  @Test
  void rollbackDoesNotWaitOnceTheCallHasUsedItsStoreTimeout() {
    store.unresponsiveFromName = "b";
    AtomicLong nanos = new AtomicLong();
    Ticker expiresEveryWait = () -> nanos.addAndGet(store.responsive ? 0 : 2 * HOUR.toNanos());
    EngineRuntime system = EngineRuntime.create();
    try (Baton baton =
        new DefaultBaton(
            (_, _) -> store,
            new StoreSettings("", "test", HOUR, HOUR, null),
            new EngineSettings(Duration.ZERO, HOUR, null, null, List.of()),
            new EngineRuntime(expiresEveryWait, system.timer(), system.callbacks()))) {

      CompletableFuture<Lease> call =
          CompletableFuture.supplyAsync(
              () -> baton.on("a", "b").acquire(Duration.ZERO), system.callbacks());

      assertThat(call)
          .failsWithin(TEST_TIMEOUT)
          .withThrowableOfType(ExecutionException.class)
          .withCauseInstanceOf(StoreUnavailableException.class);
      assertThat(store.releaseCalls.get("a")).isDone();
    }
  }

  @Test
  void leaderIsVisibleOnTheLeaderWithAlsoLock() throws Exception {
    Lock oldLock = new ReentrantLock();
    CountDownLatch elected = new CountDownLatch(1);
    try (Baton baton = Baton.builder().url("memory:").alsoLock(_ -> oldLock).connect()) {
      Election election;
      oldLock.lock();
      try {
        election = baton.elect("role", _ -> elected.countDown(), () -> {});
        assertThat(election.leader()).as("while the old lock is awaited").isEmpty();
      } finally {
        oldLock.unlock();
      }

      assertThat(elected.await(TEST_TIMEOUT.toSeconds(), TimeUnit.SECONDS)).isTrue();
      assertThat(election.leader()).map(Holder::pid).contains(ProcessHandle.current().pid());
    }
  }

  @Test
  void secondCloseFromRevokedCallbackDoesNotStallTheFirst() {
    Baton baton = Baton.builder().store((_, _) -> store).closeTimeout(HOUR).connect();
    awaitElected(baton, baton::close);

    assertThat(CompletableFuture.runAsync(baton::close)).succeedsWithin(TEST_TIMEOUT);
    assertThat(store.releaseCalls.get("role")).isDone();
  }

  @Test
  void firstCloseFromRevokedCallbackReleasesTheRole() {
    Baton baton = Baton.builder().store((_, _) -> store).closeTimeout(HOUR).connect();
    Election election = awaitElected(baton, baton::close);

    assertThat(CompletableFuture.runAsync(election::close)).succeedsWithin(TEST_TIMEOUT);
    assertThat(store.releaseCalls.get("role")).isDone();
  }

  @Test
  void invalidPermitsNameTheValueAndTheRule() {
    try (Baton baton = Baton.connect("memory:")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> baton.on("a").permits(6, 5))
          .withMessage("count must be between 1 and capacity (5), but was 6");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> baton.on("a").permits(1, 0))
          .withMessage("capacity must be between 1 and 1,000,000, but was 0");
    }
  }

  private static Election awaitElected(Baton baton, Runnable revoked) {
    CompletableFuture<Lease> elected = new CompletableFuture<>();
    Election election = baton.elect("role", elected::complete, revoked);
    assertThat(elected).succeedsWithin(TEST_TIMEOUT);
    return election;
  }
}
