package dev.baton.internal.engine;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.baton.Lease;
import dev.baton.internal.engine.dispatch.Dispatcher;
import dev.baton.internal.engine.queue.CompositeLease;
import dev.baton.internal.engine.queue.DefaultLease;
import dev.baton.internal.support.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Acquires all of several names or none. It acquires them one at a time, and holds each while it
 * waits for the next. All callers use sorted order, so they cannot deadlock. If a name is lost
 * meanwhile, it releases the others and starts again, until the deadline.
 */
final class MultiLockAcquirer {
  /** Acquires one name, or returns null if it is held. */
  @FunctionalInterface
  interface SingleAcquirer<E extends Exception> {
    @Nullable DefaultLease acquire(String name) throws E;
  }

  private final List<String> names;
  private final long deadlineNanos;
  private final Dispatcher dispatcher;
  private final Function<String, CompletableFuture<Lease>> acquirer;
  private final CompletableFuture<Lease> result = new CompletableFuture<>();
  private volatile @Nullable CompletableFuture<Lease> pendingPart;

  private MultiLockAcquirer(
      List<String> names,
      long deadlineNanos,
      Dispatcher dispatcher,
      Function<String, CompletableFuture<Lease>> acquirer) {
    this.names = names;
    this.deadlineNanos = deadlineNanos;
    this.dispatcher = dispatcher;
    this.acquirer = acquirer;
  }

  /**
   * Returns null if {@code acquirer} did.
   *
   * @param beforeRollback receives the parts of a failed attempt, and returns those to release
   */
  static <E extends Exception> @Nullable Lease acquire(
      List<String> names,
      long deadlineNanos,
      Dispatcher dispatcher,
      SingleAcquirer<E> acquirer,
      Function<List<DefaultLease>, List<DefaultLease>> beforeRollback)
      throws E {
    if (names.size() == 1) {
      return acquirer.acquire(names.getFirst());
    }
    Lease composite = null;
    while (composite == null) {
      List<DefaultLease> parts = new ArrayList<>(names.size());
      try {
        for (String name : names) {
          DefaultLease part = acquirer.acquire(name);
          if (part == null) {
            return null;
          }
          parts.add(part);
        }
        composite = combineIfValid(parts, dispatcher.nanoTime() - deadlineNanos >= 0);
      } finally {
        List<DefaultLease> leases = composite == null ? beforeRollback.apply(parts) : List.of();
        if (!leases.isEmpty()) {
          new CompositeLease(leases).rollBack(deadlineNanos);
        }
      }
    }
    return composite;
  }

  static CompletableFuture<Lease> acquireAsync(
      List<String> names,
      long deadlineNanos,
      Dispatcher dispatcher,
      Function<String, CompletableFuture<Lease>> acquirer) {
    CompletableFuture<Lease> first = acquirer.apply(names.getFirst());
    if (names.size() == 1) {
      return first;
    }
    MultiLockAcquirer call = new MultiLockAcquirer(names, deadlineNanos, dispatcher, acquirer);
    call.awaitPart(first, new ArrayList<>());
    var _ = call.result.whenComplete((_, _) -> call.cancelPartIfDone());
    return call.result;
  }

  /** If a part was lost, returns null for a retry, or throws if the deadline has passed. */
  private static @Nullable Lease combineIfValid(List<DefaultLease> parts, boolean deadlinePassed) {
    Lease composite = new CompositeLease(parts);
    if (deadlinePassed) {
      composite.ensureValid();
      return composite;
    }
    return composite.isValid() ? composite : null;
  }

  private void awaitPart(CompletableFuture<Lease> next, List<DefaultLease> parts) {
    pendingPart = next;
    cancelPartIfDone();
    var _ =
        next.thenAccept(part -> addPart(parts, (DefaultLease) part))
            .exceptionally(failure -> {
              var _ =
                  rollBack(parts)
                      .whenComplete(
                          (_, _) -> result.completeExceptionally(Futures.unwrap(failure)));
              return null;
            });
  }

  private void addPart(List<DefaultLease> parts, DefaultLease part) {
    parts.add(part);
    if (parts.size() < names.size()) {
      awaitPart(acquirer.apply(names.get(parts.size())), parts);
      return;
    }
    Lease composite = combineIfValid(parts, dispatcher.nanoTime() - deadlineNanos >= 0);
    if (composite == null) {
      rollBack(parts);
      awaitPart(acquirer.apply(names.getFirst()), new ArrayList<>());
    } else if (!result.complete(composite)) {
      rollBack(parts);
    }
  }

  private void cancelPartIfDone() {
    CompletableFuture<Lease> next = pendingPart;
    if (result.isDone() && next != null) {
      next.cancel(false);
    }
  }

  @CanIgnoreReturnValue
  private CompletableFuture<Void> rollBack(List<DefaultLease> parts) {
    return parts.isEmpty()
        ? CompletableFuture.completedFuture(null)
        : new CompositeLease(parts).rollBackAsync(deadlineNanos);
  }
}
