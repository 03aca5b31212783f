package dev.baton.spring.internal.transaction;

import dev.baton.spring.internal.persistence.DatabaseView;
import dev.baton.spring.internal.persistence.StaleStateException;
import org.jspecify.annotations.Nullable;

/** Makes sure that code under a lock sees the previous holder's commits, or refuses the call. */
final class ViewCheck {
  private final LockRequest request;
  private final Object[] arguments;
  private final @Nullable TransactionLocks transaction;
  private final SharedLeasePool pool;
  private final @Nullable ThreadLocks thread;
  private @Nullable DatabaseView viewToRefresh;
  private boolean current;

  private ViewCheck(
      LockRequest request,
      Object[] arguments,
      @Nullable TransactionLocks transaction,
      SharedLeasePool pool,
      @Nullable ThreadLocks thread) {
    this.request = request;
    this.arguments = arguments;
    this.transaction = transaction;
    this.pool = pool;
    this.thread = thread;
  }

  /**
   * Runs the part before the wait, since the thread cannot get a snapshot while it waits.
   *
   * @param thread null if the lock is not reentrant
   * @throws IllegalStateException if the transaction has a snapshot
   */
  static ViewCheck start(
      LockRequest request,
      Object[] arguments,
      @Nullable TransactionLocks transaction,
      SharedLeasePool pool,
      @Nullable ThreadLocks thread) {
    ViewCheck check = new ViewCheck(request, arguments, transaction, pool, thread);
    try {
      check.inspectView();
    } catch (StaleStateException e) {
      throw request.newRefusal(e);
    }
    return check;
  }

  private void inspectView() {
    DatabaseView view = DatabaseView.ofCurrentThread();
    current = view.isEmpty() || request.names().stream().allMatch(this::isCurrent);
    if (!current && isViewUsed(view)) {
      view.requireNoSnapshot();
      viewToRefresh = view;
      current = true;
    }
  }

  private boolean isViewUsed(DatabaseView view) {
    return switch (request.scope()) {
      case CALLER -> true;
      case OWN_TRANSACTION -> transaction == null || view.hasEntityAmong(arguments);
      case UNGUARDED, NONE -> false;
    };
  }

  /** Whether the thread's view has been current for {@code name} since its grant. */
  private boolean isCurrent(String name) {
    if (transaction != null && transaction.getUncheckedNames().contains(name)) {
      return false;
    }
    ThreadLocks.Entry entry = thread == null ? null : thread.find(name);
    if (entry != null) {
      return entry.refreshed;
    }
    SharedLease retained = pool.findRetained(name);
    // Nobody else has changed anything under a write or read lock. Other permit holders may have.
    return retained != null && !retained.getMode().isSemaphore();
  }

  /**
   * Runs the part after the grant.
   *
   * @throws IllegalStateException if an entity cannot be refreshed
   */
  void finish() {
    if (transaction != null) {
      transaction.getUncheckedNames().addAll(request.names());
    }
    if (viewToRefresh != null) {
      try {
        viewToRefresh.refresh(arguments);
      } catch (StaleStateException e) {
        throw request.newRefusal(e);
      }
    }
    for (String name : request.names()) {
      ThreadLocks.Entry entry = thread == null ? null : thread.find(name);
      if (entry != null) {
        // A method with its own transaction gets a new persistence context.
        entry.refreshed |= current || request.scope() == DatabaseScope.OWN_TRANSACTION;
      }
      if (transaction != null && current) {
        transaction.getUncheckedNames().remove(name);
      }
    }
  }
}
