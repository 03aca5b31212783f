package dev.baton.spring.internal.transaction;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.Lease;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Loss actions that can be removed, unlike those of {@link Lease#onLost}. A lease that is entered
 * many times so keeps one action, not one for each entry.
 */
final class LossListeners {
  @GuardedBy("LossListeners.class")
  private static final Map<Lease, Set<Runnable>> ACTIONS = new WeakHashMap<>();

  private LossListeners() {}

  /** Runs {@code action} at least once if {@code lease} is or gets lost. Returns its removal. */
  static Runnable add(Lease lease, Runnable action) {
    List<Set<Runnable>> registrations =
        lease.names().stream().map(name -> getActions(lease.of(name))).toList();
    registrations.forEach(actions -> actions.add(action));
    if (!lease.isValid()) {
      action.run();
    }
    return () -> registrations.forEach(actions -> actions.remove(action));
  }

  private static Set<Runnable> getActions(Lease part) {
    Set<Runnable> created = ConcurrentHashMap.newKeySet();
    Set<Runnable> existing;
    synchronized (LossListeners.class) {
      existing = ACTIONS.putIfAbsent(part, created);
    }
    if (existing != null) {
      return existing;
    }
    part.onLost(() -> created.forEach(Runnable::run));
    return created;
  }
}
