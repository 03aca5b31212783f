package dev.baton.spring.internal.transaction;

import dev.baton.spring.internal.persistence.DatabaseView;
import dev.baton.spring.internal.persistence.StaleStateException;
import java.util.HashMap;
import java.util.Map;

/// The state that the blocking locks of a Spring application share, for `@WithLock` and for the
/// `Baton` bean alike. [LeaseAcquirer] and [ReentrantLocks] add three rules to the client's locks.
///
/// 1. Before a thread locks a name that it does not hold yet, its transaction must have no
///    snapshot.
/// 2. After the grant, the entities that the thread has loaded are refreshed.
/// 3. A lock that is taken or released in a transaction lasts until that transaction ends, and the
///    transaction can take it again.
public final class LockCoordinator {
  /** Holds only classes of the JDK while a thread has no lock, so it retains no class loader. */
  private final ThreadLocal<Map<String, ThreadLocks.Entry>> entries =
      ThreadLocal.withInitial(HashMap::new);

  private final SharedLeasePool pool = new SharedLeasePool();
  private final LeaseAcquirer leases = new LeaseAcquirer(this::getThreadLocks, pool);
  private final ReentrantLocks reentrantLocks = new ReentrantLocks(this::getThreadLocks, pool);

  LockCoordinator() {}

  /**
   * Whether the current thread has a transaction or entities that a lock must be coordinated with.
   */
  public static boolean hasDatabaseState(LockRequest request) {
    try {
      return switch (request.scope()) {
        case NONE -> false;
        case UNGUARDED -> TransactionLocks.isTransactionActive();
        case CALLER, OWN_TRANSACTION ->
            TransactionLocks.isTransactionActive() || DatabaseView.ofCurrentThread().hasEntities();
      };
    } catch (StaleStateException _) {
      return true;
    }
  }

  public LeaseAcquirer getLeases() {
    return leases;
  }

  public ReentrantLocks getReentrantLocks() {
    return reentrantLocks;
  }

  /** Applies the first two rules to the lock of a job, which runs outside any transaction. */
  void refreshView(LockRequest request, Object job) {
    ViewCheck.start(request, new Object[] {job}, null, pool, null).finish();
  }

  private ThreadLocks getThreadLocks() {
    return new ThreadLocks(entries.get());
  }
}
