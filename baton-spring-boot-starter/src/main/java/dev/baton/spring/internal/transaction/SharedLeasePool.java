package dev.baton.spring.internal.transaction;

import dev.baton.Lease;
import dev.baton.internal.support.Ticker;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Hands out shared leases: one that a transaction of the current thread retains, or else a new one.
 * They are found by thread, so that a nested transaction or an after-commit listener does not wait
 * for its own thread.
 */
final class SharedLeasePool {
  private final ThreadLocal<Map<String, SharedLease>> retained =
      ThreadLocal.withInitial(HashMap::new);

  boolean hasRetained() {
    return !retained.get().isEmpty();
  }

  @Nullable SharedLease findRetained(String name) {
    return retained.get().get(name);
  }

  /** Keeps {@code lease} until {@code transaction} ends. Does nothing without a transaction. */
  void retain(SharedLease lease, @Nullable TransactionLocks transaction) {
    if (transaction != null && transaction.retain(lease)) {
      Map<String, SharedLease> byName = retained.get();
      String name = lease.getLease().name();
      if (byName.putIfAbsent(name, lease) == null) {
        transaction.onCompletion(() -> byName.remove(name));
      }
    }
  }

  /**
   * Becomes a user of a lease for each of {@code names}. Returns them sorted by name, or null if
   * {@code wait} does not wait and one is taken.
   */
  @Nullable List<SharedLease> take(
      LockRequest request,
      List<String> names,
      WaitPolicy wait,
      @Nullable TransactionLocks transaction) {
    List<SharedLease> parts =
        hasRetained() ? reuseOrAcquire(request, names, wait) : acquire(request, names, wait);
    if (parts != null) {
      parts.forEach(part -> retain(part, transaction));
    }
    return parts;
  }

  private static @Nullable List<SharedLease> acquire(
      LockRequest request, List<String> names, WaitPolicy wait) {
    Lease lease = wait.acquire(request.getLockerFor(names));
    return lease == null ? null : SharedLease.split(lease, request.mode());
  }

  private @Nullable List<SharedLease> reuseOrAcquire(
      LockRequest request, List<String> names, WaitPolicy wait) {
    long startNanos = Ticker.SYSTEM.nanoTime();
    WaitPolicy remaining = wait;
    List<SharedLease> parts = new ArrayList<>(names.size());
    List<String> missingNames = new ArrayList<>(names.size());
    for (String name : names) {
      SharedLease lease = findRetained(name);
      if (lease == null || !isReusable(lease, request.mode())) {
        missingNames.add(name);
      } else if (remaining.await(lease.getIdleFuture(), name)) {
        lease.getLease().ensureValid();
        parts.add(lease);
        remaining = wait.minusNanos(Ticker.SYSTEM.nanoTime() - startNanos);
      } else {
        return null;
      }
    }
    List<SharedLease> granted =
        missingNames.isEmpty() ? List.of() : acquire(request, missingNames, remaining);
    if (granted == null) {
      return null;
    }
    parts.forEach(SharedLease::addUser);
    parts.addAll(granted);
    parts.sort(Comparator.comparing(part -> part.getLease().name()));
    return parts;
  }

  /** Readers and permits that are in use at the same time each need a grant of their own. */
  private static boolean isReusable(SharedLease lease, LockMode mode) {
    lease.requireNoUpgradeTo(mode);
    return lease.getMode().equals(LockMode.EXCLUSIVE)
        || (lease.getMode().equals(mode) && lease.getIdleFuture().isDone());
  }
}
