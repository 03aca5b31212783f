package dev.baton.spring.internal.lock;

import dev.baton.spring.internal.transaction.LockInvocationContext;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Mono;

/**
 * A request for a lock on behalf of a subscription, and then its lease. It is kept outside Reactor,
 * which may drop a value that races with a cancellation.
 */
final class ReactiveLease {
  private final CompletableFuture<LockInvocationContext> granted = new CompletableFuture<>();
  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
  private final CompletableFuture<?> released;
  private final boolean read;

  ReactiveLease(AsyncLockInvocation call, List<String> names, Duration wait) {
    read = call.method().read();
    released =
        call.runWhenGranted(
            call.request().getLockerFor(names).acquireAsync(wait),
            context -> {
              granted.complete(context);
              return ended;
            });
    var _ =
        released.whenComplete((_, failure) -> {
          if (failure != null && !released.isCancelled()) {
            granted.completeExceptionally(failure);
          }
        });
  }

  boolean isReadLock() {
    return read;
  }

  Mono<LockInvocationContext> awaitGrant() {
    return Mono.fromFuture(granted, true);
  }

  /** Starts the release at once. The result is empty, and ends when the lock is free. */
  Mono<Object> release() {
    ended.complete(true);
    return Mono.fromFuture(released, true).then(Mono.empty());
  }

  /** Leaves the queue or releases the lock, without waiting for either. */
  void cancel() {
    released.cancel(false);
    ended.complete(true);
  }

  /** Returns false, and does nothing, if the lock has been granted. */
  boolean cancelUnlessGranted() {
    granted.cancel(false);
    if (!granted.isCompletedExceptionally()) {
      return false;
    }
    cancel();
    return true;
  }
}
