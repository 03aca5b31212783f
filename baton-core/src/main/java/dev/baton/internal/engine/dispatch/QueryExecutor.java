package dev.baton.internal.engine.dispatch;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.engine.errors.LockExceptions;
import dev.baton.internal.support.AdaptiveSpinner;
import dev.baton.internal.support.Uninterruptibles;
import dev.baton.spi.LockStore;
import dev.baton.spi.StoreQuery;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Runs store queries for callers that block. */
public final class QueryExecutor {
  private final LockStore store;
  private final Duration storeTimeout;
  private final BooleanSupplier isStoreClosed;
  private final AdaptiveSpinner spinner = AdaptiveSpinner.forThread();

  public QueryExecutor(LockStore store, Duration storeTimeout, BooleanSupplier isStoreClosed) {
    this.store = store;
    this.storeTimeout = storeTimeout;
    this.isStoreClosed = isStoreClosed;
  }

  /**
   * Sends one query, and waits up to {@code storeTimeout} for its result. Ignores interrupts.
   *
   * @throws StoreUnavailableException if the store does not respond or is recovering
   */
  @CanIgnoreReturnValue
  public <T> T execute(StoreQuery<T> query) {
    return sendAndWait(() -> store.execute(query));
  }

  /** Throws as {@link #execute} does, unless the store can grant every lock. */
  public void checkAvailability() {
    sendAndWait(store::checkAvailability);
  }

  @CanIgnoreReturnValue
  private <T> T sendAndWait(Supplier<CompletableFuture<T>> call) {
    if (isStoreClosed.getAsBoolean()) {
      throw LockExceptions.newClosed();
    }
    CompletableFuture<T> response = call.get();
    store.flush();
    spinner.spinUntil(response::isDone);
    if (!Uninterruptibles.awaitCompletion(response, storeTimeout)) {
      throw store.getOutage();
    }
    try {
      return response.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof StoreUnavailableException outage ? outage : e;
    }
  }
}
