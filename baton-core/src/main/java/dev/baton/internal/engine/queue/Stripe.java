package dev.baton.internal.engine.queue;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.internal.support.DeferringLock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A partition of the lock names in use, and the lock that guards their state. */
@SuppressWarnings("GuardedBy") // See the package comment.
final class Stripe {
  private final DeferringLock lock = new DeferringLock();
  private final QueueContext context;

  @GuardedBy("lock")
  private final Map<String, WaitQueue> queues = new HashMap<>();

  @GuardedBy("lock")
  private final HolderList holders = new HolderList();

  @GuardedBy("lock")
  private boolean flushRequired;

  @GuardedBy("lock")
  private @Nullable CompletableFuture<Void> drained;

  /** One update, and whether it recorded anything in the store. */
  private final class Update implements Runnable {
    private final Runnable body;
    private boolean requiresFlush;

    Update(Runnable body) {
      this.body = body;
    }

    @Override
    public void run() {
      body.run();
      requiresFlush = flushRequired;
      flushRequired = false;
    }
  }

  Stripe(QueueContext context) {
    this.context = context;
  }

  QueueContext getContext() {
    return context;
  }

  /** Runs {@code body} under the lock, then the deferred actions, then any required flush. */
  void update(Runnable body) {
    if (updateWithoutFlush(body)) {
      context.store().flush();
    }
  }

  /** Like {@link #update}, but returns whether the caller must flush the store. */
  boolean updateWithoutFlush(Runnable body) {
    Update update = new Update(body);
    lock.runAndDispatch(update);
    return update.requiresFlush;
  }

  /** Runs {@code action} now, or after the current thread's update if it is inside one. */
  void runWhenUnlocked(Runnable action) {
    if (lock.isHeldByCurrentThread()) {
      afterUnlock(action);
    } else {
      action.run();
    }
  }

  /** Elections do not count. */
  boolean hasHoldersOrWaiters() {
    return lock.get(() -> queues.values().stream().anyMatch(WaitQueue::hasHoldersOrWaiters));
  }

  @GuardedBy("lock")
  WaitQueue getOrCreateQueue(String name) {
    assert lock.isHeldByCurrentThread();
    return queues.computeIfAbsent(name, _ -> new WaitQueue(name, this));
  }

  @GuardedBy("lock")
  List<WaitQueue> copyQueues() {
    assert lock.isHeldByCurrentThread();
    return List.copyOf(queues.values());
  }

  @GuardedBy("lock")
  void removeQueue(WaitQueue queue) {
    assert lock.isHeldByCurrentThread();
    queues.remove(queue.getName(), queue);
  }

  @GuardedBy("lock")
  HolderList getHolders() {
    assert lock.isHeldByCurrentThread();
    return holders;
  }

  @GuardedBy("lock")
  void removeHolder(DefaultLease lease) {
    getHolders().remove(lease);
    if (drained != null && holders.isEmpty()) {
      CompletableFuture<Void> future = drained;
      afterUnlock(() -> future.complete(null));
    }
  }

  /** Returns a future that completes when the stripe has no holders. For shutdown only. */
  @GuardedBy("lock")
  CompletableFuture<Void> getDrainedFuture() {
    if (drained == null) {
      drained =
          getHolders().isEmpty()
              ? CompletableFuture.completedFuture(null)
              : new CompletableFuture<>();
    }
    return drained;
  }

  @GuardedBy("lock")
  void requireFlush() {
    assert lock.isHeldByCurrentThread();
    flushRequired = true;
  }

  /** Defers an idempotent action, such as a wake-up, which would otherwise contend for the lock. */
  @GuardedBy("lock")
  void afterUnlock(Runnable action) {
    lock.afterUnlock(action);
  }
}
