package dev.baton.internal.migration;

import static dev.baton.internal.support.Escaper.quote;

import dev.baton.Holder;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.Ticker;
import dev.baton.internal.support.Uninterruptibles;
import dev.baton.spi.LockStore;
import dev.baton.spi.Mode;
import dev.baton.spi.Request;
import dev.baton.spi.RequestHandle;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.Validity;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reports a store's grant only once another library's lock of that name, the old lock, is held too.
 * An old lock belongs to a thread and a lease does not, so each grant occupies one thread.
 */
public final class DualLockStore implements LockStore {
  private static final Logger log = LoggerFactory.getLogger(DualLockStore.class);

  /** Waits are short and repeated, because an interrupt can leave an old lock without an owner. */
  private static final Duration ATTEMPT_TIMEOUT = Duration.ofMillis(100);

  private final LockStore delegate;
  private final Function<String, ? extends Lock> oldLocks;
  private final StoreSettings settings;
  private final Executor threads;
  private final Map<String, DualRequest> latestRequests = new ConcurrentHashMap<>();

  /** The requests that the delegate has granted, and whose thread has not finished. */
  private final Set<DualRequest> runningRequests = ConcurrentHashMap.newKeySet();

  public DualLockStore(
      LockStore delegate,
      Function<String, ? extends Lock> oldLocks,
      StoreSettings settings,
      Executor threads) {
    this.delegate = delegate;
    this.oldLocks = oldLocks;
    this.settings = settings;
    this.threads = threads;
  }

  @Override
  public void awaitReady() throws InterruptedException {
    delegate.awaitReady();
  }

  @Override
  public void checkSupports(Mode mode) {
    delegate.checkSupports(mode);
  }

  @Override
  public RequestHandle request(Request request, Request.Listener listener) {
    if (request.mode().kind() == Mode.Kind.PERMITS) {
      // The old lock would make every semaphore a mutex.
      return delegate.request(request, listener);
    }
    DualRequest dualRequest = new DualRequest(request, listener);
    latestRequests.put(request.name(), dualRequest);
    RequestHandle handle = delegate.request(request, dualRequest);
    return () -> CompletableFuture.allOf(handle.release(), dualRequest.release());
  }

  @Override
  public <T> CompletableFuture<T> execute(StoreQuery<T> query) {
    return query instanceof StoreQuery.Inspect inspect
        ? query.castFuture(inspect(inspect))
        : delegate.execute(query);
  }

  @Override
  public void flush() {
    delegate.flush();
  }

  @Override
  public void flushBeforeWaiting(String name, Future<?> outcome) {
    delegate.flushBeforeWaiting(name, outcome);
  }

  @Override
  public CompletableFuture<Boolean> checkAvailability() {
    return delegate.checkAvailability();
  }

  @Override
  public StoreUnavailableException getOutage() {
    return runningRequests.stream().allMatch(request -> request.lastAttempt.isDone())
        ? delegate.getOutage()
        : newOldLockOutage("does not respond", null);
  }

  @Override
  public void close() {
    delegate.close();
    for (DualRequest request : runningRequests) {
      if (request.released.isDone()) {
        Uninterruptibles.awaitCompletion(request.unlocked, settings.storeTimeout());
      } else {
        // User code may still run under the old lock, so it is kept until the session expires.
        long leaseNanos = settings.lease().toNanos();
        var _ = request.released.completeOnTimeout(null, leaseNanos, TimeUnit.NANOSECONDS);
      }
    }
  }

  private CompletableFuture<List<Holder>> inspect(StoreQuery.Inspect query) {
    DualRequest request = latestRequests.get(query.name());
    return delegate
        .execute(query)
        .thenCompose(holders ->
            request == null || !runningRequests.contains(request)
                ? CompletableFuture.completedFuture(holders)
                : request.filterHolders(holders));
  }

  private StoreUnavailableException newOldLockOutage(String symptom, @Nullable Throwable cause) {
    return new StoreUnavailableException(
        "The lock given to alsoLock " + symptom + ". Check that library's store.",
        settings.heartbeat(),
        cause);
  }

  private final class DualRequest implements Request.Listener {
    private final Request request;
    private final Request.Listener listener;
    private final AtomicBoolean startedOrCancelled = new AtomicBoolean();
    private final CompletableFuture<Void> released = new CompletableFuture<>();
    private final CompletableFuture<Void> unlocked = new CompletableFuture<>();
    private volatile boolean oldLockHeld;

    /** The latest attempt to acquire the old lock. Incomplete only during the first one. */
    private volatile CompletableFuture<Void> lastAttempt = new CompletableFuture<>();

    DualRequest(Request request, Request.Listener listener) {
      this.request = request;
      this.listener = listener;
    }

    CompletableFuture<?> release() {
      latestRequests.remove(request.name(), this);
      released.complete(null);
      return startedOrCancelled.getAndSet(true) ? unlocked : released;
    }

    /** Hides the delegate's holders, which are this process, while the old lock is awaited. */
    CompletableFuture<List<Holder>> filterHolders(List<Holder> holders) {
      return lastAttempt.handle((_, failure) -> {
        if (oldLockHeld) {
          return holders;
        }
        if (failure != null) {
          throw new CompletionException(failure);
        }
        return List.of();
      });
    }

    @Override
    public void granted(long firstToken, Validity validity) {
      if (!startedOrCancelled.getAndSet(true)) {
        runningRequests.add(this);
        threads.execute(() -> holdOldLock(() -> listener.granted(firstToken, validity)));
      }
    }

    @Override
    public void refused() {
      listener.refused();
    }

    @Override
    public void rejected(String reason) {
      listener.rejected(reason);
    }

    @Override
    public void revoked() {
      listener.revoked();
    }

    @Override
    public void failed(StoreUnavailableException outage) {
      listener.failed(outage);
    }

    @Override
    public void lost(String reason) {
      listener.lost(reason);
    }

    private void holdOldLock(Runnable reportGrant) {
      try {
        Lock oldLock = acquireOldLock();
        if (oldLock != null) {
          oldLockHeld = true;
          reportGrant.run();
          recordAttempt(null);
          released.join();
          oldLock.unlock();
        }
      } catch (RuntimeException e) {
        log.warn("Could not unlock the old lock {}", quote(request.name()), e);
      } finally {
        lastAttempt.complete(null);
        runningRequests.remove(this);
        unlocked.complete(null);
      }
    }

    /** Returns null if the request was released first, or is a try that failed. */
    private @Nullable Lock acquireOldLock() {
      for (long waitMillis = 0; !released.isDone(); waitMillis = ATTEMPT_TIMEOUT.toMillis()) {
        long deadlineNanos = Ticker.SYSTEM.nanoTime() + TimeUnit.MILLISECONDS.toNanos(waitMillis);
        StoreUnavailableException failure = null;
        try {
          Lock oldLock = oldLocks.apply(request.name());
          if (oldLock.tryLock(waitMillis, TimeUnit.MILLISECONDS)) {
            return oldLock;
          }
        } catch (InterruptedException | RuntimeException e) {
          failure = newOldLockOutage("threw " + e.getClass().getName(), e);
        }
        if (!request.queues()) {
          if (failure == null) {
            listener.refused();
          } else {
            listener.failed(failure);
          }
          return null;
        }
        recordAttempt(failure);
        // Prevents a busy loop if tryLock fails or returns false without waiting.
        Uninterruptibles.awaitCompletion(
            released, Duration.ofNanos(deadlineNanos - Ticker.SYSTEM.nanoTime()));
      }
      return null;
    }

    private void recordAttempt(@Nullable StoreUnavailableException failure) {
      CompletableFuture<Void> previous = lastAttempt;
      if (failure == null) {
        lastAttempt = CompletableFuture.completedFuture(null);
        previous.complete(null);
      } else {
        lastAttempt = CompletableFuture.failedFuture(failure);
        previous.completeExceptionally(failure);
      }
    }
  }
}
