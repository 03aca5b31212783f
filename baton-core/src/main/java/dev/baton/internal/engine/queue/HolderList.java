package dev.baton.internal.engine.queue;

import dev.baton.internal.support.SessionCheckSource;
import dev.baton.spi.Validity;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The leases that a stripe holds, oldest first, linked through the leases so that a grant allocates
 * nothing here. The stripe's lock guards it.
 *
 * <p>Two cursors keep housekeeping independent of the number of leases. It visits a lease once to
 * count it in a {@link SessionGroup}, and once more when it reaches the age for the leak warning. A
 * lease that is released between two runs is never visited.
 */
final class HolderList {
  /** The leases that are valid for as long as {@code check} is true. */
  static final class SessionGroup {
    private final BooleanSupplier check;
    private int leaseCount;

    private SessionGroup(BooleanSupplier check) {
      this.check = check;
    }
  }

  private record SingleSessionCheck(Validity session) implements BooleanSupplier {
    @Override
    public boolean getAsBoolean() {
      return session.isValid();
    }
  }

  private final Map<BooleanSupplier, SessionGroup> groups = new HashMap<>(2);
  private @Nullable DefaultLease oldest;
  private @Nullable DefaultLease newest;
  private @Nullable DefaultLease firstUncounted;
  private @Nullable DefaultLease firstUncheckedForLeak;

  boolean isEmpty() {
    return oldest == null;
  }

  void add(DefaultLease lease) {
    lease.older = newest;
    if (newest == null) {
      oldest = lease;
    } else {
      newest.newer = lease;
    }
    newest = lease;
    if (firstUncounted == null) {
      firstUncounted = lease;
    }
    if (firstUncheckedForLeak == null) {
      firstUncheckedForLeak = lease;
    }
  }

  @SuppressWarnings("ReferenceEquality") // List nodes.
  void remove(DefaultLease lease) {
    if (firstUncounted == lease) {
      firstUncounted = lease.newer;
    }
    if (firstUncheckedForLeak == lease) {
      firstUncheckedForLeak = lease.newer;
    }
    if (lease.older == null) {
      oldest = lease.newer;
    } else {
      lease.older.newer = lease.newer;
    }
    if (lease.newer == null) {
      newest = lease.older;
    } else {
      lease.newer.older = lease.older;
    }
    lease.older = null;
    lease.newer = null;
    removeFromGroup(lease);
  }

  void collectAll(List<DefaultLease> result) {
    for (DefaultLease lease = oldest; lease != null; lease = lease.newer) {
      result.add(lease);
    }
  }

  /** Collects the leases whose session has expired, or that are older than {@code maxHold}. */
  void collectInvalid(long nowNanos, @Nullable Duration maxHold, List<DefaultLease> result) {
    if (isEmpty()) {
      return;
    }
    boolean sessionExpired = hasExpiredSession();
    for (DefaultLease lease = oldest;
        lease != null && (sessionExpired || (maxHold != null && hasAge(lease, maxHold, nowNanos)));
        lease = lease.newer) {
      if (!lease.isValid()) {
        result.add(lease);
      } else if (sessionExpired) {
        // A lease on a quorum outlives the expiry of a minority of its sessions.
        assignGroup(lease);
      }
    }
  }

  /** Collects the leases that have reached {@code minAge} since the previous call. */
  void collectNewlyOlderThan(long nowNanos, Duration minAge, List<DefaultLease> result) {
    while (firstUncheckedForLeak != null && hasAge(firstUncheckedForLeak, minAge, nowNanos)) {
      result.add(firstUncheckedForLeak);
      firstUncheckedForLeak = firstUncheckedForLeak.newer;
    }
  }

  private boolean hasExpiredSession() {
    for (; firstUncounted != null; firstUncounted = firstUncounted.newer) {
      assignGroup(firstUncounted);
    }
    return !groups.keySet().stream().allMatch(BooleanSupplier::getAsBoolean);
  }

  private void assignGroup(DefaultLease lease) {
    BooleanSupplier check =
        lease.getValidity() instanceof SessionCheckSource source
            ? source.createSessionCheck()
            : new SingleSessionCheck(lease.getValidity());
    SessionGroup group = groups.computeIfAbsent(check, SessionGroup::new);
    group.leaseCount++;
    removeFromGroup(lease);
    lease.group = group;
  }

  private void removeFromGroup(DefaultLease lease) {
    SessionGroup group = lease.group;
    lease.group = null;
    if (group != null && --group.leaseCount == 0) {
      groups.remove(group.check);
    }
  }

  private static boolean hasAge(DefaultLease lease, Duration minAge, long nowNanos) {
    return lease.getAgeAt(nowNanos).compareTo(minAge) >= 0;
  }
}
