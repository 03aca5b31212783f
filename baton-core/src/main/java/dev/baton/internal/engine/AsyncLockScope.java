package dev.baton.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.baton.Lease;
import dev.baton.internal.engine.dispatch.Dispatcher;
import dev.baton.internal.support.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The asynchronous equivalent of try-with-resources: acquire, run the work, close the lease. */
final class AsyncLockScope {
  private AsyncLockScope() {}

  static <T extends @Nullable Object> CompletableFuture<T> run(
      CompletableFuture<Lease> acquired,
      Function<Lease, ? extends CompletionStage<T>> work,
      Dispatcher dispatcher) {
    CompletableFuture<T> result = dispatcher.newFuture();
    Executor executor = dispatcher.getCallbacks()::executeContinuation;
    var _ =
        acquired.whenCompleteAsync(
            (lease, acquireFailure) -> {
              if (acquireFailure != null) {
                result.completeExceptionally(acquireFailure);
              } else {
                startWork(work, lease, result)
                    .whenComplete((value, workFailure) ->
                        closeAndComplete(lease, value, workFailure, result, executor));
              }
            },
            executor);
    var _ = result.whenComplete((_, _) -> acquired.cancel(false));
    return result;
  }

  private static <T extends @Nullable Object> CompletionStage<T> startWork(
      Function<Lease, ? extends CompletionStage<T>> work,
      Lease lease,
      CompletableFuture<T> result) {
    if (result.isDone()) {
      return result;
    }
    try {
      return requireNonNull(work.apply(lease), "The work must return a stage, not null");
    } catch (Throwable e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private static <T extends @Nullable Object> void closeAndComplete(
      Lease lease,
      T value,
      @Nullable Throwable workFailure,
      CompletableFuture<T> result,
      Executor executor) {
    var _ =
        lease
            .closeAsync()
            .whenCompleteAsync(
                (_, closeFailure) -> {
                  if (workFailure != null) {
                    Throwable cause = Futures.unwrap(workFailure);
                    if (closeFailure != null) {
                      cause.addSuppressed(closeFailure);
                    }
                    result.completeExceptionally(cause);
                  } else if (closeFailure != null) {
                    result.completeExceptionally(closeFailure);
                  } else {
                    result.complete(value);
                  }
                },
                executor);
  }
}
