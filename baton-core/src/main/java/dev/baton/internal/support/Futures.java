package dev.baton.internal.support;

import static java.util.Objects.requireNonNull;

import dev.baton.StoreUnavailableException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;

/** Extracts the failures of futures. */
public final class Futures {
  private Futures() {}

  /**
   * Waits for a future that can fail only with a {@link StoreUnavailableException}, and throws a
   * copy of that exception with the calling thread's stack trace.
   */
  public static void awaitOrThrowOutage(Future<?> future) throws InterruptedException {
    try {
      future.get();
    } catch (ExecutionException e) {
      StoreUnavailableException outage = (StoreUnavailableException) requireNonNull(e.getCause());
      throw new StoreUnavailableException(
          String.valueOf(outage.getMessage()), outage.retryAfter(), outage.getCause());
    }
  }

  /** Removes the {@link CompletionException} in which a dependent stage receives a failure. */
  public static Throwable unwrap(Throwable failure) {
    return failure instanceof CompletionException && failure.getCause() != null
        ? failure.getCause()
        : failure;
  }
}
