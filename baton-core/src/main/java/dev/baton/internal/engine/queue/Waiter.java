package dev.baton.internal.engine.queue;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.Holder;
import dev.baton.LockTimeoutException;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.engine.errors.LockExceptions;
import dev.baton.internal.support.AdaptiveSpinner;
import dev.baton.internal.support.Futures;
import dev.baton.internal.support.Uninterruptibles;
import dev.baton.spi.Mode;
import dev.baton.spi.StoreQuery;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One call that waits for a lock. Whoever removes it from its {@link WaitQueue} decides its result,
 * so a grant and a timeout never both happen.
 *
 * <p>When its wait expires, the waiter stays queued and asks the store who holds the lock. A
 * response proves that the lock is held and names the holder. No response within {@code
 * storeTimeout} means that the store is unavailable.
 */
@SuppressWarnings("GuardedBy") // See the package comment.
final class Waiter {
  enum Kind {
    BLOCKING,
    TRY,
    ASYNC,
    /** Asynchronous, and exempt from {@code maxHold} and {@code warnAfter}. */
    ELECTION;

    boolean isAsync() {
      return this == ASYNC || this == ELECTION;
    }
  }

  sealed interface AcquireResult {}

  record Granted(DefaultLease lease) implements AcquireResult {}

  /** Creates the waiter's exception on the thread that throws it; null if a try found it held. */
  @FunctionalInterface
  non-sealed interface FailureFactory extends AcquireResult {
    @Nullable RuntimeException createFailure(Waiter waiter);
  }

  private final String name;
  private final Mode mode;
  private final Kind kind;
  private final Stripe stripe;
  private final QueueContext context;
  private final Thread thread = Thread.currentThread();
  private final long startedAtNanos;
  private final CompletableFuture<AcquireResult> result = new CompletableFuture<>();

  private volatile @Nullable AdaptiveSpinner spinner;
  private volatile boolean parked;

  @GuardedBy("stripe.lock")
  private @Nullable WaitQueue queue;

  /** Set when the waiter leaves the queue, and delivered once its store request is released. */
  @GuardedBy("stripe.lock")
  private @Nullable FailureFactory pendingFailure;

  Waiter(String name, Mode mode, Kind kind, Stripe stripe) {
    this.name = name;
    this.mode = mode;
    this.kind = kind;
    this.stripe = stripe;
    this.context = stripe.getContext();
    this.startedAtNanos = context.nanoTime();
  }

  String getName() {
    return name;
  }

  Mode getMode() {
    return mode;
  }

  Kind getKind() {
    return kind;
  }

  Thread getThread() {
    return thread;
  }

  boolean isTry() {
    return kind == Kind.TRY;
  }

  Duration getWaitTime() {
    return getWaitTimeAt(context.nanoTime());
  }

  Duration getWaitTimeAt(long nowNanos) {
    return Duration.ofNanos(nowNanos - startedAtNanos);
  }

  /** Completes on any thread, including I/O threads. */
  CompletableFuture<AcquireResult> getResult() {
    return result;
  }

  @GuardedBy("stripe.lock")
  void enqueue() {
    queue = stripe.getOrCreateQueue(name);
    if (!queue.enqueue(this) && isTry()) {
      findHolder();
    }
  }

  /** Makes the waiting thread spin once instead of parking, because its result is imminent. */
  @GuardedBy("stripe.lock")
  void enableSpinning(AdaptiveSpinner candidate) {
    if (!kind.isAsync() && !thread.isVirtual() && candidate.isEnabled()) {
      spinner = candidate;
      if (parked) {
        stripe.afterUnlock(() -> LockSupport.unpark(thread));
      }
    }
  }

  /** Blocks, and returns whether the result was available before {@code deadlineNanos}. */
  boolean await(long deadlineNanos) throws InterruptedException {
    while (!result.isDone()) {
      long remainingNanos = deadlineNanos - context.nanoTime();
      AdaptiveSpinner enabledSpinner = spinner;
      if (Thread.interrupted()) {
        throw new InterruptedException();
      } else if (remainingNanos <= 0) {
        return false;
      } else if (enabledSpinner != null) {
        spinner = null;
        enabledSpinner.spinUntil(result::isDone);
      } else {
        parked = true;
        if (!result.isDone()) {
          LockSupport.parkNanos(this, remainingNanos);
        }
        parked = false;
      }
    }
    return true;
  }

  boolean awaitUninterruptibly(long deadlineNanos) {
    return Uninterruptibles.await(() -> await(deadlineNanos));
  }

  void grant(DefaultLease lease) {
    lease.startMaxHoldTimer();
    publish(new Granted(lease));
  }

  /** Call it only after the waiter has left its queue. */
  void complete(FailureFactory failure) {
    publish(failure);
  }

  /** The caller's wait has expired. The result follows the store's response. */
  void onWaitExpired() {
    stripe.update(this::findHolder);
  }

  /** The store has not responded in time. Fails the waiter, unless a grant is being delivered. */
  void onStoreTimeout() {
    fail(_ -> newUnavailable(context.store().getOutage()));
  }

  void cancel() {
    fail(_ -> LockExceptions.newInterrupted(List.of(name)));
  }

  /** Leaves the queue and completes immediately. A result that is already decided stands. */
  void fail(FailureFactory failure) {
    stripe.update(() -> {
      dequeue(failure);
      FailureFactory decided = pendingFailure;
      if (decided != null) {
        stripe.afterUnlock(() -> complete(decided));
      }
    });
  }

  StoreUnavailableException newUnavailable(StoreUnavailableException outage) {
    return LockExceptions.newUnavailable(name, getWaitTime(), outage);
  }

  @GuardedBy("stripe.lock")
  private void findHolder() {
    if (queue == null || !queue.getWaiters().contains(this)) {
      return;
    }
    DefaultLease holder = queue.peekFirstHolder();
    if (holder != null && holder.isValid() && mode.excludes(holder.getMode())) {
      dequeueAsHeld(_ -> newHeldLocally(holder));
      return;
    }
    long lastSequenceNumber = queue.getLastSequenceNumber();
    CompletableFuture<List<Holder>> response =
        context.store().execute(new StoreQuery.Inspect(name));
    stripe.requireFlush();
    stripe.afterUnlock(() -> {
      var _ =
          response.whenComplete((holders, failure) ->
              stripe.update(() -> handleHolders(holders, failure, lastSequenceNumber)));
    });
  }

  @GuardedBy("stripe.lock")
  private void handleHolders(
      List<Holder> holders, @Nullable Throwable failure, long lastSequenceNumber) {
    if (failure != null) {
      Throwable cause = Futures.unwrap(failure);
      FailureFactory factory =
          cause instanceof StoreUnavailableException outage
              ? _ -> newUnavailable(outage)
              : _ -> new CompletionException(cause);
      stripe.afterUnlock(() -> fail(factory));
    } else if (queue != null
        && queue.hasOnlyRequestsAfter(lastSequenceNumber)
        && holders.stream().noneMatch(holder -> mode.excludes(Mode.parse(holder.mode())))) {
      // The response predates the pending request, which the store may be about to grant.
      findHolder();
    } else {
      dequeueAsHeld(_ -> LockExceptions.newHeldInStore(name, getWaitTime(), holders));
    }
  }

  private LockTimeoutException newHeldLocally(DefaultLease holder) {
    return holder.getThread().equals(thread) && !holder.getKind().isAsync() && !kind.isAsync()
        ? LockExceptions.newHeldByCurrentThread(name, getWaitTime(), holder.getAge())
        : LockExceptions.newHeldByLocalThread(
            name, getWaitTime(), holder.getThread(), holder.getAge());
  }

  @GuardedBy("stripe.lock")
  private void dequeueAsHeld(FailureFactory timeout) {
    dequeue(isTry() ? _ -> null : timeout);
  }

  /** Completes only after the store request is released, so that a failed call blocks nobody. */
  @GuardedBy("stripe.lock")
  private void dequeue(FailureFactory failure) {
    if (queue != null && queue.getWaiters().contains(this)) {
      pendingFailure = failure;
      CompletableFuture<?> released = queue.dequeue(this);
      stripe.afterUnlock(() -> {
        var _ = released.thenRun(() -> complete(failure));
      });
    }
  }

  private void publish(AcquireResult value) {
    result.complete(value);
    if (parked) {
      LockSupport.unpark(thread);
    }
  }
}
