package dev.baton.internal.engine.queue;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.engine.errors.LockExceptions;
import dev.baton.spi.Mode;
import dev.baton.spi.Request;
import dev.baton.spi.RequestHandle;
import dev.baton.spi.Validity;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One request of a {@link WaitQueue} in the store, and then its grant. */
@SuppressWarnings("GuardedBy") // See the package comment.
final class StoreRequest implements Request.Listener {
  private static final String REVOKED = "someone broke the lock, with breakLock or baton break";

  /**
   * An older grant is released instead of being handed to the next thread, so that the store never
   * shows a long holder's age and token for its successor.
   */
  private static final long MAX_HANDOFF_AGE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private final WaitQueue queue;
  private final Stripe stripe;
  private final long sequenceNumber;
  private final Mode mode;
  private final @Nullable Waiter tryWaiter;
  private final RequestHandle handle;

  /** Written once under the stripe's lock, before any lease that reads it is published. */
  private @Nullable Validity validity;

  @GuardedBy("stripe.lock")
  private int remainingTokenCount;

  @GuardedBy("stripe.lock")
  private long nextToken;

  @GuardedBy("stripe.lock")
  private long grantedAtNanos;

  @GuardedBy("stripe.lock")
  private boolean hasServedWaiter;

  @GuardedBy("stripe.lock")
  private int holderCount;

  @GuardedBy("stripe.lock")
  private @Nullable String lossReason;

  @GuardedBy("stripe.lock")
  private boolean closed;

  StoreRequest(WaitQueue queue, long sequenceNumber, Request request, @Nullable Waiter tryWaiter) {
    this.queue = queue;
    this.stripe = queue.getStripe();
    this.sequenceNumber = sequenceNumber;
    this.mode = request.mode();
    this.tryWaiter = tryWaiter;
    this.remainingTokenCount = request.tokens();
    this.handle = stripe.getContext().store().request(request, this);
    stripe.requireFlush();
  }

  long getSequenceNumber() {
    return sequenceNumber;
  }

  Mode getMode() {
    return mode;
  }

  /** Call it only after the grant. */
  Validity getValidity() {
    return requireNonNull(validity);
  }

  boolean isLost() {
    return lossReason != null || !getValidity().isValid();
  }

  String getLossReason() {
    return lossReason == null ? Validity.NOT_RENEWED : lossReason;
  }

  boolean canServe(Mode requested) {
    return remainingTokenCount > 0
        && mode.equals(requested)
        && !isLost()
        && (!hasServedWaiter
            || stripe.getContext().nanoTime() - grantedAtNanos < MAX_HANDOFF_AGE_NANOS);
  }

  long takeToken() {
    hasServedWaiter = true;
    remainingTokenCount--;
    return nextToken++;
  }

  void addToHolderCount(int delta) {
    holderCount += delta;
  }

  boolean hasHolders() {
    return holderCount > 0;
  }

  @CanIgnoreReturnValue
  CompletableFuture<?> release() {
    if (closed) {
      return WaitQueue.ALREADY_RELEASED;
    }
    closed = true;
    stripe.requireFlush();
    return handle.release();
  }

  /** Closes the request without releasing it in the store. */
  void orphan() {
    closed = true;
  }

  @Override
  public void granted(long firstToken, Validity grantValidity) {
    handleEvent(() -> {
      // A redelivered event must not restart the token sequence.
      if (validity == null) {
        nextToken = firstToken;
        grantedAtNanos = stripe.getContext().nanoTime();
        validity = grantValidity;
      }
      queue.onGranted(this);
    });
  }

  @Override
  public void refused() {
    handleEvent(() -> queue.onDenied(this, List.of(requireNonNull(tryWaiter)), _ -> null));
  }

  @Override
  public void failed(StoreUnavailableException outage) {
    handleEvent(() ->
        queue.onDenied(
            this, List.of(requireNonNull(tryWaiter)), waiter -> waiter.newUnavailable(outage)));
  }

  @Override
  public void rejected(String reason) {
    handleEvent(() ->
        queue.onDenied(
            this,
            queue.getWaiters().stream().filter(waiter -> waiter.getMode().equals(mode)).toList(),
            waiter -> LockExceptions.newRejected(waiter.getName(), reason)));
  }

  @Override
  public void revoked() {
    handleEvent(() -> {
      if (validity != null) {
        lossReason = REVOKED;
        queue.onRevoked(this);
      }
    });
  }

  @Override
  public void lost(String reason) {
    handleEvent(() -> {
      lossReason = reason;
      queue.onLost(this);
    });
  }

  private void handleEvent(Runnable event) {
    stripe.update(() -> {
      if (!closed && lossReason == null) {
        event.run();
      }
    });
  }
}
