package dev.baton.internal.engine.queue;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.baton.internal.engine.dispatch.Dispatcher;
import dev.baton.internal.support.Uninterruptibles;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The closing of one lease, and the ways to wait for the store to confirm it.
 *
 * @param released completes once others can acquire the lock
 */
@SuppressWarnings("GuardedBy") // See the package comment.
record ReleaseOperation(
    DefaultLease lease, PreviousState previousState, CompletableFuture<?> released) {

  enum PreviousState {
    VALID,
    LOST,
    CLOSED
  }

  /** Closes leases of one client in one round trip, and waits up to {@code storeTimeout}. */
  static List<ReleaseOperation> releaseAndWait(List<DefaultLease> leases) {
    return leases.isEmpty()
        ? List.of()
        : releaseAndWait(leases, leases.getFirst().getContext().storeTimeout());
  }

  /** Closes one or more leases. After {@code timeout}, the release continues in the background. */
  @CanIgnoreReturnValue
  static List<ReleaseOperation> releaseAndWait(List<DefaultLease> leases, Duration timeout) {
    List<ReleaseOperation> operations = new ArrayList<>(leases.size());
    boolean flushRequired = false;
    for (DefaultLease lease : leases) {
      flushRequired |=
          lease.getStripe().updateWithoutFlush(() -> operations.add(lease.beginRelease()));
    }
    CompletableFuture<?> released = combineReleases(operations);
    QueueContext context = leases.getFirst().getContext();
    if (flushRequired && leases.size() == 1) {
      context.store().flushBeforeWaiting(leases.getFirst().name(), released);
    } else if (flushRequired) {
      context.store().flush();
    }
    operations.forEach(ReleaseOperation::notifyListeners);
    if (!released.isDone()) {
      context.storeSpinner().spinUntil(released::isDone);
      Uninterruptibles.awaitCompletion(released, timeout);
    }
    return operations;
  }

  /** Closes a lease. The future completes on a callback thread, within {@code timeoutNanos}. */
  static CompletableFuture<Void> releaseAsync(DefaultLease lease, long timeoutNanos) {
    List<ReleaseOperation> operations = new ArrayList<>(1);
    lease.getStripe().update(() -> operations.add(lease.beginRelease()));
    ReleaseOperation operation = operations.getFirst();
    operation.notifyListeners();
    if (operation.previousState == PreviousState.LOST) {
      return CompletableFuture.failedFuture(lease.newLockLostException());
    }
    if (operation.released.isDone()) {
      return CompletableFuture.completedFuture(null);
    }
    Dispatcher dispatcher = lease.getContext().dispatcher();
    CompletableFuture<Void> result = dispatcher.newFuture();
    Runnable complete = () -> dispatcher.getCallbacks().execute(() -> result.complete(null));
    dispatcher.getTimeouts().addTimeout(operation.released, timeoutNanos, complete);
    var _ = operation.released.thenRun(complete);
    return result;
  }

  boolean wasValid() {
    return previousState == PreviousState.VALID;
  }

  void throwIfLost() {
    if (previousState == PreviousState.LOST) {
      throw lease.newLockLostException();
    }
  }

  private static CompletableFuture<?> combineReleases(List<ReleaseOperation> operations) {
    CompletableFuture<?> all = WaitQueue.ALREADY_RELEASED;
    for (ReleaseOperation operation : operations) {
      if (operation.wasValid()) {
        all = all.isDone() ? operation.released : CompletableFuture.allOf(all, operation.released);
      }
    }
    return all;
  }

  private void notifyListeners() {
    if (wasValid()) {
      Dispatcher dispatcher = lease.getContext().dispatcher();
      dispatcher.notifyListeners(listener -> listener.released(lease.name(), lease.getAge()));
    }
  }
}
