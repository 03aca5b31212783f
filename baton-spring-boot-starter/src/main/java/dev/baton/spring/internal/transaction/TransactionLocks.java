package dev.baton.spring.internal.transaction;

import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.spring.internal.persistence.OptionalLibraries;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The locks that one blocking transaction keeps until it ends. It commits only while they are
 * valid. Only the transaction's thread uses an instance.
 */
final class TransactionLocks {
  private final Set<SharedLease> retained = new HashSet<>();
  private final Set<String> uncheckedNames = new HashSet<>();
  private final Set<Lease> requiredLeases = new HashSet<>();
  private final List<Runnable> commitActions = new ArrayList<>();
  private final List<Runnable> completionActions = new ArrayList<>();

  private @Nullable LockLostException loss;

  private TransactionLocks() {}

  static boolean isTransactionActive() {
    return OptionalLibraries.SPRING_TX
        && TransactionSynchronizationManager.isActualTransactionActive()
        && TransactionSynchronizationManager.isSynchronizationActive();
  }

  /** Returns null if the thread has no open transaction, or {@code scope} ignores it. */
  static @Nullable TransactionLocks getCurrent(DatabaseScope scope) {
    return scope != DatabaseScope.NONE && isTransactionActive()
        ? Synchronization.findOrRegister()
        : null;
  }

  /** Validates the current transaction's leases, if it has any. */
  static void validateCurrent() {
    Synchronization current = Synchronization.find();
    if (current != null) {
      current.locks.validateLeases();
    }
  }

  /** Returns false if the transaction has retained {@code lease} before. */
  boolean retain(SharedLease lease) {
    if (!retained.add(lease)) {
      return false;
    }
    lease.addReference();
    requireValid(lease.getLease());
    return true;
  }

  void failCommit(LockLostException cause) {
    loss = cause;
  }

  /** The names that were locked in this transaction without a check of its snapshot. */
  Set<String> getUncheckedNames() {
    return uncheckedNames;
  }

  void requireValid(Lease lease) {
    requiredLeases.add(lease);
  }

  /** Runs {@code action} if the transaction commits and is not read-only. */
  void onCommit(Runnable action) {
    commitActions.add(action);
  }

  void onCompletion(Runnable action) {
    completionActions.add(action);
  }

  private void validateLeases() {
    if (loss != null) {
      throw loss;
    }
    requiredLeases.forEach(Lease::ensureValid);
  }

  /** Spring suspends and resumes it with its transaction. */
  private static final class Synchronization implements TransactionSynchronization {
    final TransactionLocks locks = new TransactionLocks();
    private boolean readOnly;

    static @Nullable Synchronization find() {
      for (TransactionSynchronization each :
          TransactionSynchronizationManager.getSynchronizations()) {
        if (each instanceof Synchronization found) {
          return found;
        }
      }
      return null;
    }

    static TransactionLocks findOrRegister() {
      Synchronization current = find();
      if (current == null) {
        current = new Synchronization();
        TransactionSynchronizationManager.registerSynchronization(current);
      }
      return current.locks;
    }

    @Override
    public void beforeCommit(boolean readOnly) {
      this.readOnly = readOnly;
      locks.validateLeases();
    }

    @Override
    public void afterCompletion(int status) {
      if (status == STATUS_COMMITTED && !readOnly) {
        locks.commitActions.forEach(Runnable::run);
      }
      for (SharedLease lease : locks.retained) {
        Lease unused = lease.removeReference();
        if (unused != null) {
          unused.release();
        }
      }
      locks.completionActions.forEach(Runnable::run);
    }
  }
}
