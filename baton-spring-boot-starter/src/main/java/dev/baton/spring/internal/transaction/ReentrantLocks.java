package dev.baton.spring.internal.transaction;

import static java.util.Objects.requireNonNull;

import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.internal.support.Escaper;
import dev.baton.spring.internal.persistence.DatabaseView;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// Enters and exits the locks that a thread owns, under the rules of [LockCoordinator].
///
/// Outside a transaction, a reentrant lock is the client's thread-owned lock. Inside one, every new
/// lock is a [SharedLease], because a transaction can use one grant as a `Lease` and as a `Lock` in
/// turn, and either can outlive it. [ThreadLocks] counts the entries of both kinds.
public final class ReentrantLocks {
  private final Supplier<ThreadLocks> threadLocks;
  private final SharedLeasePool pool;

  ReentrantLocks(Supplier<ThreadLocks> threadLocks, SharedLeasePool pool) {
    this.threadLocks = threadLocks;
    this.pool = pool;
  }

  public boolean isAnyHeldByCurrentThread(LockRequest request) {
    ThreadLocks thread = threadLocks.get();
    return request.names().stream().anyMatch(name -> thread.find(name) != null);
  }

  /**
   * Enters a reentrant lock, which {@link #exit} leaves. Returns null if {@code wait} does not wait
   * and it is taken.
   *
   * @param mayOutliveExit whether the caller may need {@link #extend}
   */
  public @Nullable Lease enter(
      LockRequest request, WaitPolicy wait, Object[] arguments, boolean mayOutliveExit) {
    TransactionLocks transaction = TransactionLocks.getCurrent(request.scope());
    ThreadLocks thread = threadLocks.get();
    ViewCheck check = ViewCheck.start(request, arguments, transaction, pool, thread);
    boolean takesShared = transaction != null || mayOutliveExit || pool.hasRetained();
    List<String> ownedNames = new ArrayList<>(1);
    List<String> newSharedNames = new ArrayList<>(0);
    for (String name : request.names()) {
      ThreadLocks.Entry entry = thread.find(name);
      if (entry != null && entry.shared != null) {
        entry.shared.requireReentryAs(request.mode());
      } else {
        (entry == null && takesShared ? newSharedNames : ownedNames).add(name);
      }
    }

    // Only one of the two steps can wait, since all new names are of one kind.
    Lease owned = ownedNames.isEmpty() ? null : wait.enter(request.getLockerFor(ownedNames));
    if (owned == null && !ownedNames.isEmpty()) {
      return null;
    }
    List<SharedLease> newShared = null;
    try {
      newShared =
          newSharedNames.isEmpty()
              ? List.of()
              : pool.take(request, newSharedNames, wait, transaction);
    } finally {
      if (newShared == null && owned != null) {
        unlockOwned(request, ownedNames);
      }
    }
    if (newShared == null) {
      return null;
    }
    ownedNames.forEach(name -> thread.add(name, request.mode(), null));
    Lease lease =
        owned != null && ownedNames.size() == request.names().size()
            ? owned
            : enterShared(request, thread, newShared, owned, transaction);
    try {
      if (transaction != null && owned != null) {
        transaction.requireValid(owned);
      }
      check.finish();
    } catch (RuntimeException | Error e) {
      exitNow(request, thread);
      throw e;
    }
    return lease;
  }

  /**
   * Runs {@code work} as {@link #enter} and {@link #exit} around it would, but with one entry of
   * the client's lock instead of two. Call it only if {@link #isUncoordinated}.
   */
  public <T extends @Nullable Object> T runUncoordinated(
      LockRequest request, Duration wait, Function<Lease, T> work) {
    ThreadLocks thread = threadLocks.get();
    String name = request.names().getFirst();
    return request
        .locker()
        .withLock(
            wait,
            lease -> {
              thread.add(name, request.mode(), null);
              requireNonNull(thread.find(name)).refreshed = true;
              try {
                return work.apply(lease);
              } finally {
                TransactionLocks transaction = TransactionLocks.getCurrent(request.scope());
                if (transaction != null) {
                  retain(request, name, thread, transaction);
                }
                thread.remove(name, request.mode());
              }
            });
  }

  /** Whether the request is for one name, and the thread has no lock, transaction or entities. */
  public boolean isUncoordinated(LockRequest request) {
    return request.names().size() == 1
        && threadLocks.get().isEmpty()
        && !pool.hasRetained()
        && !TransactionLocks.isTransactionActive()
        && DatabaseView.ofCurrentThread().isEmpty();
  }

  /** Counts an entry of each shared name, and returns the view of all names. */
  private Lease enterShared(
      LockRequest request,
      ThreadLocks thread,
      List<SharedLease> newShared,
      @Nullable Lease owned,
      @Nullable TransactionLocks transaction) {
    var remaining = newShared.iterator();
    List<Lease> parts = new ArrayList<>(request.names().size());
    for (String name : request.names()) {
      ThreadLocks.Entry entry = thread.find(name);
      SharedLease shared = entry == null ? remaining.next() : entry.shared;
      if (shared == null) {
        parts.add(requireNonNull(owned).of(name));
        continue;
      }
      thread.add(name, request.mode(), shared);
      parts.add(shared.getLease());
      pool.retain(shared, transaction);
    }
    if (transaction != null && !newShared.isEmpty()) {
      transaction.onCompletion(() -> request.names().forEach(thread::releaseWhenThreadDies));
    }
    return LeaseView.of(parts);
  }

  /**
   * Undoes one {@link #enter}. Returns the loss if the lock had expired before this call.
   *
   * @throws IllegalMonitorStateException if the thread has not entered every name in that mode
   */
  public @Nullable LockLostException exit(LockRequest request) {
    ThreadLocks thread = threadLocks.get();
    TransactionLocks transaction = TransactionLocks.getCurrent(request.scope());
    for (String name : request.names()) {
      ThreadLocks.Entry entry = thread.find(name);
      if (entry == null || !entry.modes.contains(request.mode())) {
        throw new IllegalMonitorStateException(
            "Thread %s does not hold lock %s as %s. Unlock on the thread that locked, or pass a Lease."
                .formatted(
                    Escaper.quote(Thread.currentThread().getName()),
                    Escaper.quote(name),
                    request.mode()));
      }
    }
    if (transaction != null) {
      request.names().forEach(name -> retain(request, name, thread, transaction));
    }
    return exitNow(request, thread);
  }

  /** Keeps a lock that was entered before the transaction began, and is left in it. */
  private void retain(
      LockRequest request, String name, ThreadLocks thread, TransactionLocks transaction) {
    ThreadLocks.Entry entry = requireNonNull(thread.find(name));
    if (entry.shared != null) {
      pool.retain(entry.shared, transaction);
    } else if (entry.modes.size() == 1) {
      LockRequest single = request.withNames(List.of(name));
      try {
        transaction.requireValid(new WaitPolicy.Uninterruptible().enter(single.locker()));
      } catch (LockLostException loss) {
        transaction.failCommit(loss);
        return;
      }
      thread.add(name, request.mode(), null);
      transaction.onCompletion(() -> exitNow(single, thread));
    }
  }

  private static @Nullable LockLostException exitNow(LockRequest request, ThreadLocks thread) {
    LockLostException loss = null;
    List<String> ownedNames = new ArrayList<>(1);
    List<SharedLease> leftShared = new ArrayList<>(0);
    for (String name : request.names()) {
      SharedLease shared = requireNonNull(thread.find(name)).shared;
      if (shared == null) {
        ownedNames.add(name);
      } else if (loss == null) {
        loss = LeaseView.findLoss(shared.getLease());
      }
      SharedLease left = thread.remove(name, request.mode());
      if (left != null) {
        leftShared.add(left);
      }
    }
    SharedLease.removeUsers(leftShared);
    LockLostException ownedLoss = ownedNames.isEmpty() ? null : unlockOwned(request, ownedNames);
    return loss != null ? loss : ownedLoss;
  }

  /**
   * Returns a lease that keeps an entered lock beyond its {@link #exit}, and that any thread may
   * close. Returns null if one of the names is the client's thread-owned lock.
   */
  public @Nullable Lease extend(LockRequest request) {
    List<SharedLease> parts = new ArrayList<>(1);
    for (String name : request.names()) {
      SharedLease shared = requireNonNull(threadLocks.get().find(name)).shared;
      if (shared == null) {
        return null;
      }
      parts.add(shared);
    }
    parts.forEach(SharedLease::addUser);
    return new LeaseHandle(parts, request.scope(), pool);
  }

  private static @Nullable LockLostException unlockOwned(LockRequest request, List<String> names) {
    try {
      request.getLockerFor(names).asLock().unlock();
      return null;
    } catch (LockLostException loss) {
      return loss;
    }
  }
}
