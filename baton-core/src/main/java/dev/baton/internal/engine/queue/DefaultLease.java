package dev.baton.internal.engine.queue;

import static dev.baton.internal.support.Escaper.quote;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.internal.engine.dispatch.TimeoutScheduler;
import dev.baton.internal.engine.errors.Preconditions;
import dev.baton.internal.support.Durations;
import dev.baton.internal.support.SafetyMarginSource;
import dev.baton.spi.Mode;
import dev.baton.spi.Validity;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The lease on one name, from its grant to its release or loss. */
@SuppressWarnings("GuardedBy") // See the package comment.
public final class DefaultLease implements Lease, SafetyMarginSource {
  private static final String MAX_HOLD_EXCEEDED = "it was held for longer than maxHold";

  private final WaitQueue queue;
  private final QueueContext context;
  private final Thread thread;
  private final Waiter.Kind kind;
  private final StoreRequest request;
  private final long token;
  private final long grantedAtNanos;

  // Written under the stripe's lock, and read without it.
  private volatile boolean closed;
  private volatile @Nullable String lossReason;

  private volatile @Nullable Future<?> maxHoldTimer;
  private volatile boolean leakWarningSuppressed;

  @GuardedBy("queue.stripe.lock")
  private @Nullable LossNotifier lossNotifier;

  // For HolderList only.
  @Nullable DefaultLease older;
  @Nullable DefaultLease newer;
  HolderList.@Nullable SessionGroup group;

  DefaultLease(WaitQueue queue, Waiter waiter, StoreRequest request, long token) {
    this.queue = queue;
    this.context = queue.getStripe().getContext();
    this.thread = waiter.getThread();
    this.kind = waiter.getKind();
    this.leakWarningSuppressed = kind == Waiter.Kind.ELECTION;
    this.request = request;
    this.token = token;
    this.grantedAtNanos = context.nanoTime();
  }

  /** Closes leases of one client in one round trip, and throws as {@link #close} does. */
  public static void closeAll(List<DefaultLease> leases) {
    ReleaseOperation.releaseAndWait(leases).forEach(ReleaseOperation::throwIfLost);
  }

  @Override
  public String name() {
    return queue.getName();
  }

  @Override
  public List<String> names() {
    return List.of(name());
  }

  @Override
  public Lease of(String name) {
    if (!name().equals(name)) {
      throw new IllegalArgumentException(
          this + " does not hold the name " + quote(String.valueOf(name)));
    }
    return this;
  }

  @Override
  public long token() {
    return token;
  }

  @Override
  public boolean isValid() {
    return !closed && lossReason == null && getValidity().isValid() && !hasExceededMaxHold();
  }

  @Override
  public void ensureValid() {
    if (!isValid()) {
      throw closed && lossReason == null
          ? new LockLostException(this + " has been closed. Keep it open until the work is done.")
          : newLockLostException();
    }
  }

  @Override
  public void onLost(Runnable action) {
    Preconditions.requireArgument("action", action);
    Stripe stripe = getStripe();
    stripe.update(() -> {
      if (lossReason == null) {
        getLossNotifier().addAction(action);
      } else {
        stripe.afterUnlock(() -> context.dispatcher().getCallbacks().execute(action));
      }
    });
  }

  @Override
  public void close() {
    ReleaseOperation.releaseAndWait(List.of(this)).getFirst().throwIfLost();
  }

  @Override
  public boolean release() {
    return ReleaseOperation.releaseAndWait(List.of(this)).getFirst().wasValid();
  }

  @Override
  public CompletableFuture<Void> closeAsync() {
    return ReleaseOperation.releaseAsync(this, context.storeTimeout().toNanos());
  }

  @Override
  public String toString() {
    return "The lease on " + quote(name()) + " (token " + token + ")";
  }

  public Mode getMode() {
    return request.getMode();
  }

  @Override
  public Duration getSafetyMargin() {
    return getValidity().getSafetyMargin();
  }

  /** Returns whether the lease has ended in any way other than being closed while valid. */
  public boolean wasLost() {
    return closed ? lossReason != null : !isValid();
  }

  /** Runs a non-blocking task when the lease is closed, or its loss actions have returned. */
  public void onEnded(Runnable task) {
    getStripe()
        .update(() -> {
          var _ = getEndedFuture().thenRun(task);
        });
  }

  /** Exempts the lease from the {@code warnAfter} warning. */
  public void suppressLeakWarning() {
    leakWarningSuppressed = true;
  }

  /** Ends the lease as lost and releases the lock, unless the lease has ended already. */
  public void forceRelease(String reason) {
    getStripe()
        .update(() -> {
          if (!closed && lossReason == null) {
            markLost(reason);
            queue.release(this);
          }
        });
  }

  Stripe getStripe() {
    return queue.getStripe();
  }

  QueueContext getContext() {
    return context;
  }

  StoreRequest getRequest() {
    return request;
  }

  Validity getValidity() {
    return request.getValidity();
  }

  Waiter.Kind getKind() {
    return kind;
  }

  /** Returns the thread that requested the lease. */
  Thread getThread() {
    return thread;
  }

  Duration getAge() {
    return getAgeAt(context.nanoTime());
  }

  Duration getAgeAt(long nowNanos) {
    return Duration.ofNanos(nowNanos - grantedAtNanos);
  }

  boolean isLeakWarningSuppressed() {
    return leakWarningSuppressed;
  }

  /** Completes when the lease is closed, or its loss actions have returned. */
  @GuardedBy("queue.stripe.lock")
  CompletableFuture<?> getEndedFuture() {
    return closed ? WaitQueue.ALREADY_RELEASED : getLossNotifier().getEndedFuture();
  }

  void startMaxHoldTimer() {
    Duration maxHold = getMaxHold();
    if (maxHold != null) {
      TimeoutScheduler timeouts = context.dispatcher().getTimeouts();
      maxHoldTimer = timeouts.schedule(maxHold.toNanos(), () -> forceRelease(MAX_HOLD_EXCEEDED));
    }
  }

  /** Records the loss, which is reported after the current update. A repeat changes nothing. */
  @GuardedBy("queue.stripe.lock")
  void markLost(String reason) {
    if (lossReason == null) {
      LossNotifier notifier = getLossNotifier();
      getStripe()
          .afterUnlock(() -> {
            cancelMaxHoldTimer();
            notifier.notifyLoss(this, reason);
          });
      // Last, so that a failed allocation above leaves the loss for housekeeping to report.
      lossReason = reason;
    }
  }

  /** Closes the lease locally, and records its release in the store without flushing. */
  @GuardedBy("queue.stripe.lock")
  ReleaseOperation beginRelease() {
    if (closed) {
      return new ReleaseOperation(
          this, ReleaseOperation.PreviousState.CLOSED, WaitQueue.ALREADY_RELEASED);
    }
    boolean valid = isValid();
    if (!valid) {
      markLost(getLossReason());
    }
    closed = true;
    cancelMaxHoldTimer();
    CompletableFuture<?> released = queue.release(this);
    if (lossNotifier != null) {
      getStripe().afterUnlock(lossNotifier::markEnded);
    }
    return new ReleaseOperation(
        this,
        valid ? ReleaseOperation.PreviousState.VALID : ReleaseOperation.PreviousState.LOST,
        released);
  }

  /** Completes the sentence "it was lost because …". Call it only if the lease is invalid. */
  String getLossReason() {
    String reason = lossReason;
    if (reason != null) {
      return reason;
    }
    return hasExceededMaxHold() ? MAX_HOLD_EXCEEDED : Validity.NOT_RENEWED;
  }

  LockLostException newLockLostException() {
    return new LockLostException(
        "%s, granted %s ago, was lost because %s. Others may have held the lock since: check what this work wrote, or fence it with the token."
            .formatted(this, Durations.format(getAge()), getLossReason()));
  }

  @GuardedBy("queue.stripe.lock")
  private LossNotifier getLossNotifier() {
    if (lossNotifier == null) {
      lossNotifier = new LossNotifier();
    }
    return lossNotifier;
  }

  private void cancelMaxHoldTimer() {
    Future<?> timer = maxHoldTimer;
    if (timer != null) {
      timer.cancel(false);
    }
  }

  private @Nullable Duration getMaxHold() {
    return kind == Waiter.Kind.ELECTION ? null : context.maxHold();
  }

  private boolean hasExceededMaxHold() {
    Duration maxHold = getMaxHold();
    return maxHold != null && context.nanoTime() - grantedAtNanos >= maxHold.toNanos();
  }
}
