package dev.baton.internal.engine.queue;

import dev.baton.internal.engine.errors.LockExceptions;
import dev.baton.internal.support.AbstractCompositeLease;
import dev.baton.internal.support.Futures;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The leases that one call acquired, which are closed together. */
public final class CompositeLease extends AbstractCompositeLease {
  private final List<DefaultLease> parts;

  /** {@code parts} is sorted by name, and not empty. */
  public CompositeLease(List<DefaultLease> parts) {
    super(parts);
    this.parts = parts;
  }

  @Override
  public void close() {
    DefaultLease.closeAll(parts);
  }

  @Override
  public boolean release() {
    return ReleaseOperation.releaseAndWait(parts).stream().allMatch(ReleaseOperation::wasValid);
  }

  @Override
  public CompletableFuture<Void> closeAsync() {
    return releaseAsync(getContext().storeTimeout());
  }

  /**
   * Releases the parts of a failed call whose wait ends at {@code deadlineNanos}. Returns at most
   * {@code storeTimeout} after that deadline, which is the documented bound of the whole call.
   */
  public void rollBack(long deadlineNanos) {
    ReleaseOperation.releaseAndWait(parts, getRollbackTimeout(deadlineNanos));
  }

  /** Like {@link #rollBack}, without blocking. The future fails if a part was lost. */
  public CompletableFuture<Void> rollBackAsync(long deadlineNanos) {
    return releaseAsync(getRollbackTimeout(deadlineNanos));
  }

  @Override
  public String toString() {
    return "The lease on " + LockExceptions.quoteNames(names());
  }

  private Duration getRollbackTimeout(long deadlineNanos) {
    long storeTimeoutNanos = getContext().storeTimeout().toNanos();
    long remainingNanos = deadlineNanos - getContext().nanoTime() + storeTimeoutNanos;
    return Duration.ofNanos(Math.clamp(remainingNanos, 0, storeTimeoutNanos));
  }

  private CompletableFuture<Void> releaseAsync(Duration timeout) {
    CompletableFuture<Void> result = new CompletableFuture<>();
    var _ =
        CompletableFuture.allOf(
                parts.stream()
                    .map(part -> ReleaseOperation.releaseAsync(part, timeout.toNanos()))
                    .toArray(CompletableFuture<?>[]::new))
            .whenComplete((_, failure) -> {
              if (failure == null) {
                result.complete(null);
              } else {
                result.completeExceptionally(Futures.unwrap(failure));
              }
            });
    return result;
  }

  private QueueContext getContext() {
    return parts.getFirst().getContext();
  }
}
