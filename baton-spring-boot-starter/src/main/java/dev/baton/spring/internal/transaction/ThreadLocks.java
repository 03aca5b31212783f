package dev.baton.spring.internal.transaction;

import static java.util.Objects.requireNonNull;

import dev.baton.internal.support.Escaper;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The names that one thread has entered and not yet left. Only that thread uses an instance. */
final class ThreadLocks {
  private static final Logger log = LoggerFactory.getLogger(ThreadLocks.class);

  /** One name. */
  static final class Entry {
    /** Null if the name is one of the client's own thread-owned locks. */
    final @Nullable SharedLease shared;

    /** The mode of each entry that has not been left. */
    final List<LockMode> modes = new ArrayList<>(2);

    /** Whether the thread's entities were refreshed when the name was locked, or since. */
    boolean refreshed;

    private @Nullable Thread ownerWatcher;

    private Entry(@Nullable SharedLease shared) {
      this.shared = shared;
    }
  }

  private final Map<String, Entry> entries;

  ThreadLocks(Map<String, Entry> entries) {
    this.entries = entries;
  }

  boolean isEmpty() {
    return entries.isEmpty();
  }

  @Nullable Entry find(String name) {
    return entries.get(name);
  }

  /** Counts an entry. The first one for a name takes over a user of {@code shared}. */
  void add(String name, LockMode mode, @Nullable SharedLease shared) {
    entries.computeIfAbsent(name, _ -> new Entry(shared)).modes.add(mode);
  }

  /** Undoes one entry. Returns the shared lease whose user the caller has to remove, if any. */
  @Nullable SharedLease remove(String name, LockMode mode) {
    Entry entry = requireNonNull(entries.get(name));
    entry.modes.remove(entry.modes.lastIndexOf(mode));
    if (!entry.modes.isEmpty()) {
      return null;
    }
    entries.remove(name);
    if (entry.ownerWatcher != null) {
      entry.ownerWatcher.interrupt();
    }
    return entry.shared;
  }

  /** Does for a shared lease what the client does for its own thread-owned locks. */
  void releaseWhenThreadDies(String name) {
    Entry entry = entries.get(name);
    SharedLease shared = entry == null ? null : entry.shared;
    if (entry == null || shared == null || entry.ownerWatcher != null) {
      return;
    }
    Thread owner = Thread.currentThread();
    entry.ownerWatcher =
        Thread.ofVirtual()
            .name("baton-owner-watcher")
            .start(() -> {
              try {
                owner.join();
              } catch (InterruptedException _) {
                return;
              }
              // The owner may have unlocked and ended before the interrupt arrived here.
              if (!entry.modes.isEmpty()) {
                log.warn(
                    "Releasing lock {}: thread {} ended without unlocking it",
                    Escaper.quote(name),
                    Escaper.quote(owner.getName()));
                SharedLease.removeUsers(List.of(shared));
              }
            });
  }
}
