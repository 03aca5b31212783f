package dev.baton.spi;

import dev.baton.LockState;
import dev.baton.StoreUnavailableException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/**
 * Decides who holds each lock. A store queues requests, renews its session and retries operations
 * whose outcome is unknown. The engine handles waiting threads, timeouts and handoff.
 *
 * <p>{@link #request}, {@link #execute} and {@link RequestHandle#release} only record an operation.
 * They do no I/O and call no listener, so the engine may call them under its locks. Operations on
 * one name take effect in the order of the calls, after a {@link #flush} at the latest; only a
 * release may overtake another request. A store calls listeners and completes futures on any
 * thread, but never while it holds a lock of its own.
 */
public interface LockStore {

  /**
   * Blocks until locks can be granted.
   *
   * @throws StoreUnavailableException if the store is unreachable or refuses this client
   */
  void awaitReady() throws InterruptedException;

  /** Throws {@link UnsupportedOperationException}, with the reason, for an unsupported mode. */
  default void checkSupports(Mode mode) {}

  /** Requests a lock. The request remains through outages until it is refused or released. */
  RequestHandle request(Request request, Request.Listener listener);

  /**
   * Records a query. The future fails with a {@link StoreUnavailableException} if the store is
   * known to be down, if the query itself keeps failing, or if the store is in a grace period and
   * {@link StoreQuery#readsLockState} is true.
   */
  <T> CompletableFuture<T> execute(StoreQuery<T> query);

  /** Completes if the store could grant a lock of any name, and otherwise fails as a query does. */
  default CompletableFuture<Boolean> checkAvailability() {
    return execute(new StoreQuery.Inspect("")).thenApply(_ -> true);
  }

  /** Starts the recorded operations, without blocking. */
  void flush();

  /**
   * Like {@link #flush} for one name, from a thread that is about to wait for {@code outcome}.
   * Until that completes, the store may do a few milliseconds of I/O on the calling thread, which
   * saves thread switches.
   */
  default void flushBeforeWaiting(String name, Future<?> outcome) {
    flush();
  }

  /** Returns an exception that describes why operations get no response. */
  StoreUnavailableException getOutage();

  /**
   * Stops renewing the session and disconnects. It waits a bounded time for recorded releases.
   * Unreleased grants remain until the session expires.
   */
  void close();

  /** A page of {@link StoreQuery.ListLocks}. The {@code next} cursor of the last page is empty. */
  record Page(List<LockState> locks, String next) {}
}
