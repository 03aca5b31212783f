package dev.baton.spring.internal.transaction;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.Lease;
import dev.baton.internal.support.Escaper;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One name of a lease that no thread owns. Its transactions and its users (an open {@link Lease},
 * or a thread that has entered it) each count as a reference. The last reference to any name of the
 * lease releases it.
 */
final class SharedLease {
  private static final CompletableFuture<?> DONE = CompletableFuture.completedFuture(true);

  private final Lease whole;
  private final AtomicInteger referenceCount;
  private final Lease part;
  private final LockMode mode;

  @GuardedBy("this")
  private int userCount;

  @GuardedBy("this")
  private @Nullable CompletableFuture<Boolean> idle;

  private SharedLease(Lease whole, AtomicInteger referenceCount, String name, LockMode mode) {
    this.whole = whole;
    this.referenceCount = referenceCount;
    this.part = whole.of(name);
    this.mode = mode;
  }

  /** Returns one for each name of {@code whole}, each with one user. */
  static List<SharedLease> split(Lease whole, LockMode mode) {
    AtomicInteger referenceCount = new AtomicInteger();
    List<SharedLease> parts = new ArrayList<>(1);
    for (String name : whole.names()) {
      SharedLease part = new SharedLease(whole, referenceCount, name, mode);
      part.addUser();
      parts.add(part);
    }
    return parts;
  }

  Lease getLease() {
    return part;
  }

  LockMode getMode() {
    return mode;
  }

  /** Throws unless a thread that has entered this lease can enter it as {@code requested} too. */
  void requireReentryAs(LockMode requested) {
    if (!mode.covers(requested)) {
      throw newUpgradeRefusal(requested);
    }
    part.ensureValid();
  }

  /** Throws if a new grant as {@code requested} would wait for this lease. */
  void requireNoUpgradeTo(LockMode requested) {
    if (!mode.covers(requested) && !(mode.isSemaphore() && requested.isSemaphore())) {
      throw newUpgradeRefusal(requested);
    }
  }

  private IllegalStateException newUpgradeRefusal(LockMode requested) {
    return new IllegalStateException(
        "This thread or its transaction holds lock %s as %s, and cannot upgrade to %s: it would wait for itself. Take it as exclusive from the start."
            .formatted(Escaper.quote(part.name()), mode, requested));
  }

  synchronized void addUser() {
    userCount++;
    addReference();
  }

  /** Returns a future that completes when there is no user. */
  synchronized CompletableFuture<?> getIdleFuture() {
    if (userCount == 0) {
      return DONE;
    }
    if (idle == null) {
      idle = new CompletableFuture<>();
    }
    return idle;
  }

  /** Returns the lease if the caller has to release it. */
  @Nullable Lease removeUser() {
    synchronized (this) {
      if (--userCount == 0 && idle != null) {
        idle.complete(true);
        idle = null;
      }
    }
    return removeReference();
  }

  void addReference() {
    referenceCount.incrementAndGet();
  }

  /** Returns the lease if the caller has to release it. */
  @Nullable Lease removeReference() {
    return referenceCount.decrementAndGet() == 0 ? whole : null;
  }

  /** Removes one user from each, and returns once others can have those that nothing keeps. */
  static void removeUsers(List<SharedLease> leases) {
    for (SharedLease lease : leases) {
      Lease unused = lease.removeUser();
      if (unused != null) {
        unused.release();
      }
    }
  }
}
