package dev.baton.internal.recipe;

import static dev.baton.internal.support.Escaper.quote;

import dev.baton.Election;
import dev.baton.Holder;
import dev.baton.Lease;
import dev.baton.internal.engine.queue.DefaultLease;
import dev.baton.internal.support.InterruptScope;
import dev.baton.internal.support.Uninterruptibles;
import dev.baton.spi.StoreQuery;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * An election as a loop without a thread of its own: wait for the lock, run a term, release the
 * lock, and wait again.
 */
public final class LeaderElection implements Election {
  private static final Logger log = LoggerFactory.getLogger(LeaderElection.class);

  private record Term(DefaultLease lease, CompletableFuture<Void> ended) {}

  private final String name;
  private final Consumer<Lease> elected;
  private final Runnable revoked;
  private final Duration closeTimeout;
  private final RecipeContext context;
  private final Executor callbacks;
  private final CompletableFuture<Void> finished = new CompletableFuture<>();

  private volatile boolean resigned;

  /** The wait for the lock, or the delay before it. {@link #resign} cancels either. */
  private volatile @Nullable CompletableFuture<?> pendingWait;

  private volatile @Nullable Term currentTerm;
  private volatile @Nullable Thread callbackThread;

  public LeaderElection(
      String name,
      Consumer<Lease> elected,
      Runnable revoked,
      Duration closeTimeout,
      RecipeContext context) {
    this.name = name;
    this.elected = elected;
    this.revoked = revoked;
    this.closeTimeout = closeTimeout;
    this.context = context;
    this.callbacks = context.dispatcher().getCallbacks();
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public boolean isLeader() {
    Term term = currentTerm;
    return term != null && !term.ended().isDone() && term.lease().isValid();
  }

  @Override
  public Optional<Holder> leader() {
    return context.queries().execute(new StoreQuery.Inspect(name)).stream().findFirst();
  }

  @Override
  public void close() {
    resign();
    if (!isInCallback()) {
      Uninterruptibles.awaitCompletion(finished, closeTimeout);
    }
  }

  @Override
  public String toString() {
    return "The election " + quote(name);
  }

  /** Completes when the candidate has resigned and released its lock. */
  public CompletableFuture<?> getFinishedFuture() {
    return finished;
  }

  /** Returns whether the current thread is inside {@code elected} or {@code revoked}. */
  public boolean isInCallback() {
    return Thread.currentThread().equals(callbackThread);
  }

  /** Ends the current term or wait, and prevents later ones. Does not block. */
  public void resign() {
    resigned = true;
    CompletableFuture<?> wait = pendingWait;
    if (wait != null) {
      wait.cancel(false);
    }
    Term term = currentTerm;
    if (term != null) {
      term.ended().complete(null);
    }
  }

  /** Starts waiting for the lock. */
  public void campaign() {
    CompletableFuture<Lease> granted = context.table().acquireLeadership(name);
    pendingWait = granted;
    if (resigned) {
      granted.cancel(false);
    }
    var _ =
        granted.whenCompleteAsync(
            (lease, failure) -> {
              if (failure == null) {
                runTerm((DefaultLease) lease);
              } else {
                campaignAgain(false);
              }
            },
            callbacks);
  }

  private void runTerm(DefaultLease lease) {
    CompletableFuture<Void> ended = new CompletableFuture<>();
    CompletableFuture<Void> revokedReturned = new CompletableFuture<>();
    currentTerm = new Term(lease, ended);
    if (resigned || !lease.isValid()) {
      endTerm(lease, true);
      return;
    }
    lease.onEnded(() -> ended.complete(null));
    // A broken lock is released when this action returns.
    lease.onLost(() -> {
      ended.complete(null);
      Uninterruptibles.awaitCompletion(revokedReturned, lease.getSafetyMargin());
    });
    InterruptScope interruptScope = new InterruptScope();
    var _ =
        ended.thenRun(() -> {
          if (!isInCallback()) {
            interruptScope.interrupt();
          }
        });
    boolean electedSucceeded = runCallback("elected", () -> elected.accept(lease));
    interruptScope.stop();
    if (!electedSucceeded) {
      ended.complete(null);
    }
    var _ =
        ended.thenRunAsync(
            () -> {
              runCallback("revoked", revoked);
              revokedReturned.complete(null);
              endTerm(lease, electedSucceeded && lease.wasLost());
            },
            callbacks);
  }

  /** Returns whether the callback returned normally. */
  private boolean runCallback(String callbackName, Runnable callback) {
    callbackThread = Thread.currentThread();
    try {
      callback.run();
      return true;
    } catch (Throwable e) {
      // The interrupt at the end of a term is expected to make elected throw.
      boolean expected = callbackName.equals("elected") && !isLeader();
      log.atLevel(expected ? Level.DEBUG : Level.ERROR)
          .setCause(e)
          .log("{}: its {} callback failed", this, callbackName);
      return false;
    } finally {
      callbackThread = null;
    }
  }

  private void endTerm(DefaultLease lease, boolean campaignImmediately) {
    currentTerm = null;
    lease.release();
    campaignAgain(campaignImmediately);
  }

  /** The delay of one heartbeat prevents a busy loop if every term fails or closes its lease. */
  private void campaignAgain(boolean immediately) {
    if (resigned || context.table().isClosing()) {
      finished.complete(null);
    } else if (immediately) {
      try {
        campaign();
      } catch (IllegalStateException _) {
        // The client is closing, or has too many waiters.
        campaignAgain(false);
      }
    } else {
      CompletableFuture<Void> delay = new CompletableFuture<>();
      pendingWait = delay;
      long delayNanos = context.settings().heartbeat().toNanos();
      context.dispatcher().getTimeouts().schedule(delayNanos, () -> delay.complete(null));
      var _ = delay.whenCompleteAsync((_, _) -> campaignAgain(true), callbacks);
    }
  }
}
