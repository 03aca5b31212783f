package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Await.awaitFailure;
import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.LockTimeoutException;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Work that runs under a lock. */
interface WithLockContract extends Contract {
  @Test
  default void workRunsUnderTheLockAndReturnsItsResult() {
    Baton observer = context().connect();
    String result =
        context()
            .connect()
            .withLock(
                NAME,
                TEST_TIMEOUT,
                lease -> {
                  assertHeld(observer);
                  return lease.name();
                });
    assertThat(result).isEqualTo(NAME);
    assertFree(observer);
  }

  @Test
  default void workThatThrowsReleasesTheLock() {
    IOException failure = new IOException("disk full");
    Baton client = context().connect();
    assertThatThrownBy(() ->
            client.withLock(
                NAME,
                TEST_TIMEOUT,
                lease -> {
                  throw failure;
                }))
        .isSameAs(failure);
    assertFree(context().connect());
  }

  @Test
  default void workDoesNotRunWithoutTheLock() {
    acquireLock(context().connect());
    Baton client = context().connect();
    AtomicInteger runCount = new AtomicInteger();
    assertThatThrownBy(() -> client.withLock(NAME, SHORT_WAIT, lease -> runCount.incrementAndGet()))
        .isInstanceOf(LockTimeoutException.class);
    assertThat(
            awaitFailure(
                client.withLockAsync(
                    NAME,
                    SHORT_WAIT,
                    lease -> CompletableFuture.completedFuture(runCount.incrementAndGet()))))
        .isInstanceOf(LockTimeoutException.class);
    assertThat(runCount).hasValue(0);
  }

  @Test
  default void nestedWorkReentersTheSameLease() {
    Baton client = context().connect();
    Baton observer = context().connect();
    client.withLock(
        NAME,
        TEST_TIMEOUT,
        outer -> {
          long innerToken = client.withLock(NAME, Duration.ZERO, Lease::token);
          assertThat(innerToken).isEqualTo(outer.token());
          assertThat(client.lock(NAME).tryLock()).isTrue();
          client.lock(NAME).unlock();
          assertHeld(observer);
          return true;
        });
    assertFree(observer);
  }

  @Test
  default void workThatOutlivesItsLeaseFails() {
    Baton client = context().connect(builder -> builder.maxHold(SHORT_WAIT));
    Function<Lease, CompletableFuture<Boolean>> completeOnLoss =
        lease -> {
          CompletableFuture<Boolean> lost = new CompletableFuture<>();
          lease.onLost(() -> lost.complete(true));
          return lost;
        };
    assertThatThrownBy(() ->
            client.withLock(NAME, TEST_TIMEOUT, lease -> awaitResult(completeOnLoss.apply(lease))))
        .isInstanceOf(LockLostException.class);
    assertThat(awaitFailure(client.withLockAsync(NAME, TEST_TIMEOUT, completeOnLoss)))
        .isInstanceOf(LockLostException.class);
  }

  @Test
  default void asyncWorkHoldsTheLockUntilItsStageEndsAndIsNotReentrant() {
    Baton client = context().connect();
    CompletableFuture<String> stage = new CompletableFuture<>();
    CompletableFuture<String> first = startAsyncWork(client, stage);
    CompletableFuture<String> second =
        client.withLockAsync(
            NAME, TEST_TIMEOUT, lease -> CompletableFuture.completedFuture("second"));
    assertHoldsFor(SHORT_WAIT, () -> assertThat(second).isNotDone());
    stage.complete("first");
    assertThat(awaitResult(first)).isEqualTo("first");
    assertThat(awaitResult(second)).isEqualTo("second");
    assertFree(context().connect());
  }

  @Test
  default void asyncWorkThatFailsReleasesTheLock() {
    Baton client = context().connect();
    RuntimeException failure = new IllegalStateException("out of stock");
    assertThat(
            awaitFailure(
                client.withLockAsync(
                    NAME,
                    TEST_TIMEOUT,
                    lease -> {
                      throw failure;
                    })))
        .isSameAs(failure);
    assertThat(
            awaitFailure(
                client.withLockAsync(
                    NAME, TEST_TIMEOUT, lease -> CompletableFuture.failedFuture(failure))))
        .isSameAs(failure);
    assertFree(context().connect());
  }

  @Test
  default void asyncWorkCancelledWhileQueuedNeverRuns() {
    Baton client = context().connect();
    Lease held = acquireLock(client);
    AtomicInteger runCount = new AtomicInteger();
    client
        .withLockAsync(
            NAME,
            TEST_TIMEOUT,
            lease -> CompletableFuture.completedFuture(runCount.incrementAndGet()))
        .cancel(false);
    held.close();
    acquireLock(client).close();
    assertThat(runCount).hasValue(0);
  }

  @Test
  default void asyncWorkThatHasStartedKeepsTheLockThroughACancel() {
    Baton observer = context().connect();
    CompletableFuture<String> stage = new CompletableFuture<>();
    startAsyncWork(context().connect(), stage).cancel(false);
    assertHoldsFor(SHORT_WAIT, () -> assertHeld(observer));
    stage.complete("done");
    assertThat(acquireLock(observer).isValid()).isTrue();
  }

  private CompletableFuture<String> startAsyncWork(Baton client, CompletableFuture<String> stage) {
    CompletableFuture<Lease> started = new CompletableFuture<>();
    CompletableFuture<String> result =
        client.withLockAsync(
            NAME,
            TEST_TIMEOUT,
            lease -> {
              started.complete(lease);
              return stage;
            });
    awaitResult(started);
    return result;
  }
}
