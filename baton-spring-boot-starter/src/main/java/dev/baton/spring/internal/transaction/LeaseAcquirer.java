package dev.baton.spring.internal.transaction;

import dev.baton.Lease;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Takes leases that no thread owns, under the rules of {@link LockCoordinator}. */
public final class LeaseAcquirer {
  private final Supplier<ThreadLocks> threadLocks;
  private final SharedLeasePool pool;

  LeaseAcquirer(Supplier<ThreadLocks> threadLocks, SharedLeasePool pool) {
    this.threadLocks = threadLocks;
    this.pool = pool;
  }

  /**
   * Takes a lease that no thread owns. Returns null if {@code wait} does not wait and it is taken.
   *
   * @param arguments what the locked code gets from its caller
   */
  public @Nullable Lease acquire(LockRequest request, WaitPolicy wait, Object[] arguments) {
    TransactionLocks transaction = TransactionLocks.getCurrent(request.scope());
    ThreadLocks thread = threadLocks.get();
    for (String name : request.names()) {
      ThreadLocks.Entry entry = thread.find(name);
      if (entry != null && entry.shared != null) {
        entry.shared.requireNoUpgradeTo(request.mode());
      }
    }
    ViewCheck check = ViewCheck.start(request, arguments, transaction, pool, null);
    List<SharedLease> parts = pool.take(request, request.names(), wait, transaction);
    return parts == null ? null : open(parts, request, check);
  }

  /** Applies the rules to a lease that the current thread has waited for through a future. */
  Lease adopt(LockRequest request, Lease lease) {
    TransactionLocks transaction = TransactionLocks.getCurrent(request.scope());
    ViewCheck check;
    try {
      check = ViewCheck.start(request, new Object[0], transaction, pool, null);
    } catch (RuntimeException e) {
      lease.release();
      throw e;
    }
    List<SharedLease> parts = SharedLease.split(lease, request.mode());
    parts.forEach(part -> pool.retain(part, transaction));
    return open(parts, request, check);
  }

  private Lease open(List<SharedLease> parts, LockRequest request, ViewCheck check) {
    try {
      check.finish();
    } catch (RuntimeException | Error e) {
      SharedLease.removeUsers(parts);
      throw e;
    }
    return new LeaseHandle(parts, request.scope(), pool);
  }
}
