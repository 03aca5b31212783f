package dev.baton.internal.engine.queue;

import static java.util.Objects.requireNonNull;

import dev.baton.Election;
import dev.baton.Lease;
import dev.baton.Snapshot;
import dev.baton.internal.engine.dispatch.Dispatcher;
import dev.baton.internal.engine.dispatch.TimeoutScheduler;
import dev.baton.internal.engine.errors.LockExceptions;
import dev.baton.internal.support.AdaptiveSpinner;
import dev.baton.internal.support.RateLimitedLogger;
import dev.baton.spi.LockStore;
import dev.baton.spi.Mode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * All lock names in use by one client, and the ways to acquire one. Deadlines are in nanoseconds.
 */
@SuppressWarnings("GuardedBy") // See the package comment.
public final class LockTable {
  private static final Logger log = LoggerFactory.getLogger(LockTable.class);
  private static final int STRIPE_BITS = 8;
  private static final int MAX_WAITER_COUNT = 1_000_000;

  private final QueueContext context;
  private final Dispatcher dispatcher;
  private final LeakDetector leakDetector;
  private final List<Stripe> stripes;
  private final AtomicInteger waiterCount = new AtomicInteger();
  private volatile boolean closing;

  public LockTable(
      LockStore store,
      Dispatcher dispatcher,
      Duration storeTimeout,
      Duration warnAfter,
      @Nullable Duration maxHold) {
    QueueContext shared =
        new QueueContext(
            store,
            storeTimeout,
            maxHold,
            dispatcher,
            new RateLimitedLogger(log, "{} more leases were lost"),
            AdaptiveSpinner.forThread(),
            AdaptiveSpinner.forThread());
    this.context = shared;
    this.dispatcher = dispatcher;
    this.leakDetector = new LeakDetector(warnAfter);
    this.stripes = Stream.generate(() -> new Stripe(shared)).limit(1 << STRIPE_BITS).toList();
  }

  /** Throws {@link UnsupportedOperationException} if the store does not support {@code mode}. */
  public void checkSupports(Mode mode) {
    context.store().checkSupports(mode);
  }

  public DefaultLease acquire(String name, Mode mode, long deadlineNanos)
      throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    Waiter waiter = enqueue(name, mode, Waiter.Kind.BLOCKING);
    try {
      if (!waiter.await(deadlineNanos)) {
        waiter.onWaitExpired();
        if (!waiter.await(getStoreDeadline())) {
          waiter.onStoreTimeout();
        }
      }
    } catch (InterruptedException e) {
      waiter.cancel();
      try {
        // Returns a lease only if the grant came before the cancellation.
        requireNonNull(takeResult(waiter)).release();
      } catch (RuntimeException _) {
        // The cancellation, which the InterruptedException reports.
      }
      throw e;
    }
    return requireNonNull(takeResult(waiter));
  }

  /** Waits without a limit, and keeps its queue position when interrupted. */
  public DefaultLease acquireUninterruptibly(String name, Mode mode) {
    Waiter waiter = enqueue(name, mode, Waiter.Kind.BLOCKING);
    waiter.awaitUninterruptibly(dispatcher.getUnlimitedDeadline());
    return requireNonNull(takeResult(waiter));
  }

  /** Returns null if the lock is held. */
  public @Nullable DefaultLease tryAcquire(String name, Mode mode) {
    long deadlineNanos = getStoreDeadline();
    Waiter waiter = enqueue(name, mode, Waiter.Kind.TRY);
    if (!waiter.awaitUninterruptibly(deadlineNanos)) {
      waiter.onStoreTimeout();
    }
    return takeResult(waiter);
  }

  /** The future completes with a {@link DefaultLease}, on a callback thread. */
  public CompletableFuture<Lease> acquireAsync(String name, Mode mode, long deadlineNanos) {
    return awaitAsync(enqueue(name, mode, Waiter.Kind.ASYNC), deadlineNanos);
  }

  /** Like {@link #acquireAsync}, with no limit on the wait or the lease's age. */
  public CompletableFuture<Lease> acquireLeadership(String name) {
    return awaitAsync(
        enqueue(name, Mode.EXCLUSIVE, Waiter.Kind.ELECTION), dispatcher.getUnlimitedDeadline());
  }

  public Snapshot createSnapshot(List<Election> elections) {
    List<DefaultLease> holders = new ArrayList<>();
    updateEachStripe(stripe -> stripe.getHolders().collectAll(holders));
    List<Waiter> waiters = collectWaiters();
    // One clock reading, so that the ages are ordered as the start times are.
    long nowNanos = context.nanoTime();
    return new Snapshot(
        holders.stream()
            .filter(lease -> lease.getKind() != Waiter.Kind.ELECTION)
            .map(lease ->
                new Snapshot.Held(
                    lease.name(), lease.token(), lease.getAgeAt(nowNanos), lease.getThread()))
            .sorted(Comparator.comparing(Snapshot.Held::age).reversed())
            .toList(),
        waiters.stream()
            .filter(waiter -> waiter.getKind() != Waiter.Kind.ELECTION)
            .map(waiter ->
                new Snapshot.Waiting(
                    waiter.getName(), waiter.getWaitTimeAt(nowNanos), waiter.getThread()))
            .sorted(Comparator.comparing(Snapshot.Waiting::waited).reversed())
            .toList(),
        elections);
  }

  /**
   * Reports losses that the store or a timer failed to report, retries deferred actions that ran
   * out of memory, and logs possible leaks. Its cost does not grow with the number of held leases.
   */
  public void runHousekeeping() {
    long nowNanos = context.nanoTime();
    List<DefaultLease> invalidLeases = new ArrayList<>();
    List<DefaultLease> overdueLeases = new ArrayList<>();
    updateEachStripe(stripe -> {
      HolderList holders = stripe.getHolders();
      holders.collectInvalid(nowNanos, context.maxHold(), invalidLeases);
      holders.collectNewlyOlderThan(nowNanos, leakDetector.getWarnAfter(), overdueLeases);
    });
    invalidLeases.forEach(lease -> lease.forceRelease(lease.getLossReason()));
    leakDetector.report(overdueLeases);
    context.lossLog().logSummary();
  }

  /** Elections do not count. */
  public boolean hasHoldersOrWaiters() {
    return stripes.stream().anyMatch(Stripe::hasHoldersOrWaiters);
  }

  public boolean isClosing() {
    return closing;
  }

  /** Fails all waiters and refuses new ones. The future completes when no lease is held. */
  public CompletableFuture<?> beginShutdown() {
    closing = true;
    collectWaiters().forEach(waiter -> waiter.fail(_ -> LockExceptions.newClosed()));
    List<CompletableFuture<Void>> drained = new ArrayList<>();
    updateEachStripe(stripe -> drained.add(stripe.getDrainedFuture()));
    return CompletableFuture.allOf(drained.toArray(CompletableFuture<?>[]::new));
  }

  /** Marks all leases as lost without releasing their grants, which expire with the session. */
  public void orphanHolders(String reason) {
    updateEachStripe(stripe -> stripe.copyQueues().forEach(queue -> queue.orphanHolders(reason)));
    context.lossLog().logSummary();
  }

  private CompletableFuture<Lease> awaitAsync(Waiter waiter, long deadlineNanos) {
    CompletableFuture<?> decided = waiter.getResult();
    CompletableFuture<Lease> future = dispatcher.newFuture();
    TimeoutScheduler timeouts = dispatcher.getTimeouts();
    timeouts.addTimeout(
        decided,
        deadlineNanos - context.nanoTime(),
        () -> {
          timeouts.addTimeout(decided, context.storeTimeout().toNanos(), waiter::onStoreTimeout);
          waiter.onWaitExpired();
        });
    var _ = decided.thenRunAsync(() -> deliverResult(waiter, future), dispatcher.getCallbacks());
    // Covers cancel, orTimeout and every other way in which the caller completes the future.
    var _ =
        future.whenComplete((_, _) -> {
          if (!decided.isDone()) {
            waiter.cancel();
          }
        });
    return future;
  }

  private void deliverResult(Waiter waiter, CompletableFuture<Lease> future) {
    try {
      DefaultLease lease = requireNonNull(takeResult(waiter));
      if (!future.complete(lease)) {
        var _ = lease.closeAsync();
      }
    } catch (RuntimeException e) {
      future.completeExceptionally(e);
    }
  }

  /** Pair each call with one call of {@link #takeResult}. */
  private Waiter enqueue(String name, Mode mode, Waiter.Kind kind) {
    if (waiterCount.incrementAndGet() > MAX_WAITER_COUNT) {
      waiterCount.decrementAndGet();
      throw new IllegalStateException(
          "1,000,000 calls already wait for locks on this Baton. Limit how many start at once.");
    }
    Stripe stripe = getStripe(name);
    Waiter waiter = new Waiter(name, mode, kind, stripe);
    Runnable enqueue =
        () -> {
          // Checked under the stripe's lock, so that beginShutdown misses no waiter.
          if (closing) {
            waiterCount.decrementAndGet();
            throw LockExceptions.newClosed();
          }
          waiter.enqueue();
        };
    if (kind.isAsync()) {
      stripe.update(enqueue);
    } else if (stripe.updateWithoutFlush(enqueue)) {
      context.store().flushBeforeWaiting(name, waiter.getResult());
    }
    return waiter;
  }

  /** Returns the lease, throws the failure, or returns null if a try found the lock held. */
  private @Nullable DefaultLease takeResult(Waiter waiter) {
    Waiter.AcquireResult result = waiter.getResult().join();
    waiterCount.decrementAndGet();
    if (result instanceof Waiter.Granted(DefaultLease lease)) {
      dispatcher.notifyListeners(
          listener -> listener.acquired(waiter.getName(), waiter.getWaitTime()));
      return lease;
    }
    RuntimeException failure = ((Waiter.FailureFactory) result).createFailure(waiter);
    dispatcher.notifyListeners(
        listener -> listener.notAcquired(waiter.getName(), waiter.getWaitTime(), failure));
    if (failure != null) {
      throw failure;
    }
    return null;
  }

  private long getStoreDeadline() {
    return context.nanoTime() + context.storeTimeout().toNanos();
  }

  /** Uses the high bits of a mixed hash, because the stripe's map uses the low bits. */
  private Stripe getStripe(String name) {
    return stripes.get((name.hashCode() * 0x9E3779B9) >>> (Integer.SIZE - STRIPE_BITS));
  }

  private List<Waiter> collectWaiters() {
    List<Waiter> waiters = new ArrayList<>();
    updateEachStripe(
        stripe -> stripe.copyQueues().forEach(queue -> waiters.addAll(queue.getWaiters())));
    return waiters;
  }

  private void updateEachStripe(Consumer<Stripe> body) {
    for (Stripe stripe : stripes) {
      stripe.update(() -> body.accept(stripe));
    }
  }
}
