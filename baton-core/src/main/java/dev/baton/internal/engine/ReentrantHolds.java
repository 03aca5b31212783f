package dev.baton.internal.engine;

import static dev.baton.internal.support.Escaper.quote;
import static java.util.Objects.requireNonNull;

import dev.baton.internal.engine.errors.LockExceptions;
import dev.baton.internal.engine.queue.DefaultLease;
import dev.baton.spi.Mode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The locks that threads own, and their re-entry counts. Only its owner changes a hold. */
final class ReentrantHolds {
  private static final class Hold {
    final DefaultLease lease;
    final Mode mode;
    long entryCount = 1;

    /** Entries in other modes, which only an exclusive lease allows. */
    long sharedEntryCount;

    Hold(DefaultLease lease) {
      this.lease = lease;
      this.mode = lease.getMode();
    }

    boolean allowsEntry(Mode requested) {
      return mode.equals(requested) ? entryCount > 0 : mode.kind() == Mode.Kind.EXCLUSIVE;
    }

    boolean hasEntry(Mode entryMode) {
      return mode.equals(entryMode) ? entryCount > 0 : sharedEntryCount > 0;
    }

    void addToEntryCount(Mode entryMode, int delta) {
      if (mode.equals(entryMode)) {
        entryCount += delta;
      } else {
        sharedEntryCount += delta;
      }
    }
  }

  /** Each thread's holds by lock name. Only that thread uses its map, until it has terminated. */
  private final Map<Thread, Map<String, Hold>> holdsByThread = new ConcurrentHashMap<>();

  private final Predicate<Thread> isAlive;

  ReentrantHolds(Predicate<Thread> isAlive) {
    this.isAlive = isAlive;
  }

  /** If the current thread holds {@code name}, counts one more entry and returns the lease. */
  @Nullable DefaultLease reenter(String name, Mode mode) {
    Hold hold = getCurrentHolds().get(name);
    if (hold == null) {
      return null;
    }
    if (!hold.allowsEntry(mode)) {
      throw LockExceptions.newUpgradeRefused(name, hold.mode, mode);
    }
    hold.lease.ensureValid();
    hold.addToEntryCount(mode, 1);
    return hold.lease;
  }

  /** Throws if the current thread would wait for its own shared hold. */
  void checkNoUpgrade(String name, Mode mode) {
    Hold hold = getCurrentHolds().get(name);
    if (hold != null && !hold.allowsEntry(mode) && mode.excludes(hold.mode)) {
      throw LockExceptions.newUpgradeRefused(name, hold.mode, mode);
    }
  }

  /** Makes the current thread the owner of a new lease, and returns the argument. */
  @Nullable DefaultLease register(@Nullable DefaultLease lease) {
    if (lease != null) {
      holdsByThread
          .computeIfAbsent(Thread.currentThread(), _ -> new HashMap<>(2))
          .put(lease.name(), new Hold(lease));
    }
    return lease;
  }

  /** Removes one entry of each name, or throws and removes none. Returns the leases to close. */
  List<DefaultLease> exit(List<String> names, Mode mode) {
    Map<String, Hold> holds = getCurrentHolds();
    for (String name : names) {
      Hold hold = holds.get(name);
      if (hold == null || !hold.hasEntry(mode)) {
        throw new IllegalMonitorStateException(
            "Thread %s does not hold lock %s%s. Unlock on the thread that locked, or pass a Lease."
                .formatted(
                    quote(Thread.currentThread().getName()),
                    quote(name),
                    hold == null ? "" : " as " + mode));
      }
    }
    List<DefaultLease> leasesToClose = new ArrayList<>(names.size());
    for (String name : names) {
      Hold hold = requireNonNull(holds.get(name));
      hold.addToEntryCount(mode, -1);
      if (hold.entryCount + hold.sharedEntryCount == 0) {
        holds.remove(name);
        leasesToClose.add(hold.lease);
      }
    }
    if (holds.isEmpty()) {
      holdsByThread.remove(Thread.currentThread());
    }
    return leasesToClose;
  }

  void releaseHoldsOfDeadThreads() {
    holdsByThread.forEach((thread, holds) -> {
      if (!isAlive.test(thread)) {
        String reason =
            "thread "
                + quote(thread.getName())
                + " died without unlocking it. Unlock in a finally block";
        holds.values().forEach(hold -> hold.lease.forceRelease(reason));
        holdsByThread.remove(thread);
      }
    });
  }

  private Map<String, Hold> getCurrentHolds() {
    return holdsByThread.getOrDefault(Thread.currentThread(), Map.of());
  }
}
