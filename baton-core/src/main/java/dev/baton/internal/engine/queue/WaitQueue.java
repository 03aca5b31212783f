package dev.baton.internal.engine.queue;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.internal.engine.dispatch.TimeoutScheduler;
import dev.baton.internal.engine.errors.LockExceptions;
import dev.baton.spi.Mode;
import dev.baton.spi.Request;
import dev.baton.spi.Validity;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The local state of one lock name: its holders and waiters in this process, and the {@link
 * StoreRequest}s that represent them in the store.
 *
 * <p><b>Requests</b> have the mode of the first waiter. One is pending at a time, except for
 * permits. A request reserves a token for each thread that is waiting when it is created.
 *
 * <p><b>Handoff.</b> A grant passes from thread to thread without a round trip until its tokens are
 * used up, it is 250 ms old, or the next waiter has another mode. It is then released, and the
 * remaining waiters send a new request to the tail of the store's queue, which keeps processes in
 * order. A read grant admits all readers at the head of the queue together and none afterwards, so
 * readers cannot starve a writer.
 *
 * <p><b>Events.</b> Every event, from a caller, the store or the timer, changes a field and calls
 * {@link #advance}, which derives the next step from the state alone. Events may therefore be late,
 * repeated or reordered, and those of a closed request change nothing. Safety depends only on the
 * grant's {@link Validity}; timers only deliver notifications.
 *
 * <p>Call every method inside {@link Stripe#update}.
 */
@SuppressWarnings("GuardedBy") // See the package comment.
final class WaitQueue {
  /** Limits the store's queue for a semaphore. Further waiters queue only locally. */
  private static final int MAX_PENDING_PERMIT_REQUESTS = 16;

  static final CompletableFuture<?> ALREADY_RELEASED = CompletableFuture.completedFuture(null);

  private final String name;
  private final Stripe stripe;

  @GuardedBy("stripe.lock")
  private final SequencedSet<Waiter> waiters = new LinkedHashSet<>(2);

  @GuardedBy("stripe.lock")
  private final SequencedSet<DefaultLease> holders = new LinkedHashSet<>(2);

  @GuardedBy("stripe.lock")
  private final List<StoreRequest> pendingRequests = new ArrayList<>(1);

  @GuardedBy("stripe.lock")
  private int heldPermitCount;

  @GuardedBy("stripe.lock")
  private long lastSequenceNumber;

  WaitQueue(String name, Stripe stripe) {
    this.name = name;
    this.stripe = stripe;
  }

  String getName() {
    return name;
  }

  Stripe getStripe() {
    return stripe;
  }

  @Nullable DefaultLease peekFirstHolder() {
    return holders.isEmpty() ? null : holders.getFirst();
  }

  Collection<Waiter> getWaiters() {
    return waiters;
  }

  /** Elections do not count. */
  boolean hasHoldersOrWaiters() {
    return holders.stream().anyMatch(lease -> lease.getKind() != Waiter.Kind.ELECTION)
        || waiters.stream().anyMatch(waiter -> waiter.getKind() != Waiter.Kind.ELECTION);
  }

  /** Returns the sequence number of the newest request. */
  long getLastSequenceNumber() {
    return lastSequenceNumber;
  }

  /** Returns whether requests are pending, and all are newer than {@code sequenceNumber}. */
  boolean hasOnlyRequestsAfter(long sequenceNumber) {
    return !pendingRequests.isEmpty()
        && pendingRequests.getFirst().getSequenceNumber() > sequenceNumber;
  }

  /**
   * Adds a waiter. Returns true if its result needs no further step: it has been rejected, or it is
   * a try with a store request of its own.
   */
  boolean enqueue(Waiter waiter) {
    Mode mode = waiter.getMode();
    int capacityInUse = mode.capacity() == 0 ? 0 : getCapacityInUse();
    if (capacityInUse > 0 && mode.capacity() != capacityInUse) {
      stripe.afterUnlock(() ->
          waiter.complete(
              _ -> LockExceptions.newRejected(name, mode.describeCapacityMismatch(capacityInUse))));
      return true;
    }
    waiters.add(waiter);
    boolean sendsRequest =
        waiters.size() == 1 && pendingRequests.isEmpty() && getRequiredRequestCount(mode) > 0;
    if (sendsRequest) {
      waiter.enableSpinning(stripe.getContext().storeSpinner());
    }
    if (sendsRequest && waiter.isTry()) {
      sendRequest(mode, 1, waiter);
      return true;
    }
    advance();
    return false;
  }

  /** The future completes once the store has dropped any request that only this waiter needed. */
  CompletableFuture<?> dequeue(Waiter waiter) {
    return waiters.remove(waiter) ? advance() : ALREADY_RELEASED;
  }

  /** The future completes once others can acquire the lock. */
  @CanIgnoreReturnValue
  CompletableFuture<?> release(DefaultLease lease) {
    if (!removeHolder(lease)) {
      return ALREADY_RELEASED;
    }
    StoreRequest request = lease.getRequest();
    CompletableFuture<?> released =
        request.hasHolders() ? ALREADY_RELEASED : handOffOrRelease(request);
    advance();
    return released;
  }

  /** Marks all holders as lost without releasing their grants, which expire with the session. */
  void orphanHolders(String reason) {
    for (DefaultLease lease : List.copyOf(holders)) {
      lease.getRequest().orphan();
      loseHolder(lease, reason);
    }
    stripe.removeQueue(this);
  }

  void onGranted(StoreRequest request) {
    pendingRequests.remove(request);
    if (!request.hasHolders()) {
      handOffOrRelease(request);
    }
    advance();
  }

  /** The store will not grant {@code request}, so {@code affectedWaiters} fail. */
  void onDenied(
      StoreRequest request, Collection<Waiter> affectedWaiters, Waiter.FailureFactory failure) {
    pendingRequests.remove(request);
    request.release();
    for (Waiter waiter : affectedWaiters) {
      if (waiters.remove(waiter)) {
        stripe.afterUnlock(() -> waiter.complete(failure));
      }
    }
    advance();
  }

  void onLost(StoreRequest request) {
    pendingRequests.remove(request);
    loseHoldersOf(request);
    request.release();
    advance();
  }

  /**
   * Keeps a revoked grant until its holders' loss actions have returned, so that they can stop the
   * work, but no longer than the safety margin.
   */
  void onRevoked(StoreRequest request) {
    CompletableFuture<?> lossActionsDone =
        CompletableFuture.allOf(
            loseHoldersOf(request).stream()
                .map(DefaultLease::getEndedFuture)
                .toArray(CompletableFuture<?>[]::new));
    Runnable release = () -> stripe.update(request::release);
    TimeoutScheduler timeouts = stripe.getContext().dispatcher().getTimeouts();
    timeouts.schedule(request.getValidity().getSafetyMargin().toNanos(), release);
    var _ = lossActionsDone.thenRun(() -> stripe.runWhenUnlocked(release));
    advance();
  }

  /**
   * Removes expired holders, and creates or releases requests until they match the waiters. Returns
   * the future of the last pending request that it released.
   */
  @CanIgnoreReturnValue
  private CompletableFuture<?> advance() {
    for (DefaultLease holder = peekFirstHolder();
        holder != null && holder.getRequest().isLost();
        holder = peekFirstHolder()) {
      StoreRequest request = holder.getRequest();
      loseHolder(holder, request.getLossReason());
      if (!request.hasHolders()) {
        request.release();
      }
    }
    Waiter next = peekFirstWaiter();
    Mode mode = next == null ? Mode.EXCLUSIVE : next.getMode();
    int requiredCount = next == null ? 0 : getRequiredRequestCount(mode);
    CompletableFuture<?> released = ALREADY_RELEASED;
    while (pendingRequests.size() > requiredCount
        || (!pendingRequests.isEmpty() && !pendingRequests.getFirst().getMode().equals(mode))) {
      released = pendingRequests.removeLast().release();
    }
    while (pendingRequests.size() < requiredCount) {
      sendRequest(mode, getRequiredTokenCount(mode), null);
    }
    if (waiters.isEmpty() && holders.isEmpty()) {
      stripe.removeQueue(this);
    }
    return released;
  }

  /** Returns the capacity of the permits that this process holds or requests, or 0. */
  private int getCapacityInUse() {
    DefaultLease holder = peekFirstHolder();
    int heldCapacity = holder == null ? 0 : holder.getMode().capacity();
    return heldCapacity > 0 || pendingRequests.isEmpty()
        ? heldCapacity
        : pendingRequests.getFirst().getMode().capacity();
  }

  private int getRequiredRequestCount(Mode mode) {
    DefaultLease holder = peekFirstHolder();
    boolean heldInSameMode = holder != null && holder.getMode().equals(mode);
    return switch (mode.kind()) {
      case EXCLUSIVE -> heldInSameMode ? 0 : 1;
      case READ -> 1;
      case PERMITS -> {
        int freeSlotCount = (mode.capacity() - heldPermitCount) / mode.permits();
        int limit = heldInSameMode ? freeSlotCount : Math.max(freeSlotCount, 1);
        yield countLeadingWaiters(mode, Math.min(limit, MAX_PENDING_PERMIT_REQUESTS));
      }
    };
  }

  /** Counts the consecutive waiters in {@code mode} at the head of the queue, up to a limit. */
  private int countLeadingWaiters(Mode mode, int limit) {
    int count = 0;
    for (Waiter waiter : waiters) {
      if (count >= limit || !waiter.getMode().equals(mode)) {
        break;
      }
      count++;
    }
    return count;
  }

  private int getRequiredTokenCount(Mode mode) {
    int concurrentHolderCount =
        switch (mode.kind()) {
          case EXCLUSIVE -> 1;
          case READ -> waiters.size();
          case PERMITS -> mode.capacity() / mode.permits();
        };
    return Math.min(Math.ceilDiv(waiters.size(), concurrentHolderCount), Request.MAX_TOKENS);
  }

  private void sendRequest(Mode mode, int tokenCount, @Nullable Waiter tryWaiter) {
    Request request = new Request(name, mode, tokenCount, tryWaiter == null);
    pendingRequests.add(new StoreRequest(this, ++lastSequenceNumber, request, tryWaiter));
  }

  /** Gives a grant without holders to the next waiter, or else releases it. */
  @CanIgnoreReturnValue
  private CompletableFuture<?> handOffOrRelease(StoreRequest request) {
    Waiter next = peekFirstWaiter();
    if (next == null || !request.canServe(next.getMode())) {
      return request.release();
    }
    long token = request.takeToken();
    do {
      addHolder(next, new DefaultLease(this, next, request, token));
      next = peekFirstWaiter();
    } while (next != null
        && next.getMode().kind() == Mode.Kind.READ
        && request.getMode().kind() == Mode.Kind.READ);
    if (next != null && request.canServe(next.getMode())) {
      next.enableSpinning(stripe.getContext().handoffSpinner());
    }
    return ALREADY_RELEASED;
  }

  private void addHolder(Waiter waiter, DefaultLease lease) {
    waiters.remove(waiter);
    holders.add(lease);
    stripe.getHolders().add(lease);
    heldPermitCount += waiter.getMode().permits();
    lease.getRequest().addToHolderCount(1);
    stripe.afterUnlock(() -> waiter.grant(lease));
  }

  @CanIgnoreReturnValue
  private boolean removeHolder(DefaultLease lease) {
    if (!holders.remove(lease)) {
      return false;
    }
    heldPermitCount -= lease.getMode().permits();
    lease.getRequest().addToHolderCount(-1);
    stripe.removeHolder(lease);
    return true;
  }

  @CanIgnoreReturnValue
  private List<DefaultLease> loseHoldersOf(StoreRequest request) {
    List<DefaultLease> lost =
        holders.stream().filter(lease -> lease.getRequest().equals(request)).toList();
    lost.forEach(lease -> loseHolder(lease, request.getLossReason()));
    return lost;
  }

  private void loseHolder(DefaultLease lease, String reason) {
    lease.markLost(reason);
    removeHolder(lease);
  }

  private @Nullable Waiter peekFirstWaiter() {
    return waiters.isEmpty() ? null : waiters.getFirst();
  }
}
