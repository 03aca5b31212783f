package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Asynchronous calls, and the threads that run callbacks. */
interface AsyncContract extends Contract {
  @Test
  default void futureCompletesWhenTheLockIsFree() {
    Lease first = acquireLock(context().connect());
    CompletableFuture<Lease> second = enqueueWaiter(context().connect());
    assertThat(second).isNotDone();
    assertThat(first.closeAsync()).succeedsWithin(TEST_TIMEOUT);
    assertThat(first.isValid()).isFalse();
    assertThat(awaitResult(second).isValid()).isTrue();
  }

  @Test
  default void cancelledFutureLeavesTheQueue() {
    Lease held = acquireLock(context().connect());
    CompletableFuture<Lease> cancelled = enqueueWaiter(context().connect());
    CompletableFuture<Lease> next = enqueueWaiter(context().connect());
    assertThat(cancelled.cancel(false)).isTrue();
    held.close();
    assertThat(awaitResult(next).isValid()).isTrue();
  }

  /** A blocking call on an I/O or timer thread would deadlock. */
  @Test
  default void callbacksMayBlockOnTheirOwnClient() {
    Baton client = context().connect();
    Supplier<String> blockingCall =
        () -> {
          client.acquire(UUID.randomUUID().toString(), TEST_TIMEOUT).close();
          return Thread.currentThread().getName();
        };
    Lease held = acquireLock(context().connect());
    CompletableFuture<String> onTimeout =
        client.acquireAsync(NAME, SHORT_WAIT).handle((lease, failure) -> blockingCall.get());
    CompletableFuture<Lease> granted = enqueueWaiter(client);
    CompletableFuture<String> onGrant = granted.thenApply(lease -> blockingCall.get());
    assertThat(awaitResult(onTimeout)).isIn("baton-callback", Thread.currentThread().getName());
    held.close();
    assertThat(awaitResult(onGrant)).isEqualTo("baton-callback");
    CompletableFuture<String> onClose =
        awaitResult(granted).closeAsync().thenApply(_ -> blockingCall.get());
    assertThat(awaitResult(onClose)).isIn("baton-callback", Thread.currentThread().getName());
  }
}
