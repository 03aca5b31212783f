package dev.baton.internal.memory;

import dev.baton.Holder;
import dev.baton.LockState;
import dev.baton.StoreUnavailableException;
import dev.baton.spi.GrantQueue;
import dev.baton.spi.LockStore;
import dev.baton.spi.Request;
import dev.baton.spi.StoreQuery;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * The locks that the clients of one {@code memory:} URL share. Like a real server, it runs commands
 * one at a time and in order, on whichever thread flushes first. Only commands access its state.
 */
public final class MemoryServer {
  private static final Map<List<String>, MemoryServer> SHARED_SERVERS = new ConcurrentHashMap<>();

  private final Queue<Runnable> commands = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean running = new AtomicBoolean();
  private final Map<String, GrantQueue<MemoryRequest>> locks = new HashMap<>();
  private final Set<MemoryRequest> waitersDuringOutage = new LinkedHashSet<>();
  private final MemoryRecordTable records = new MemoryRecordTable();
  private boolean available = true;

  MemoryServer() {}

  public static MemoryServer getShared(String namespace, String name) {
    return SHARED_SERVERS.computeIfAbsent(
        List.of(namespace.strip(), name.strip()), _ -> new MemoryServer());
  }

  /** Ends the grants of a lock as lost, and returns whether there were any. */
  public boolean loseHolders(String name) {
    return runAndWait(() -> {
      List<MemoryRequest> holders = getHolders(name);
      for (MemoryRequest holder : holders) {
        holder.listener.lost("a test called TestStore.loseLease");
        remove(holder);
      }
      return !holders.isEmpty();
    });
  }

  /** Starts or ends an outage. Holders lose their grants, and waiters continue after it. */
  public void setAvailable(boolean isAvailable) {
    runAndWait(() -> {
      available = isAvailable;
      if (available) {
        waitersDuringOutage.forEach(this::acquire);
        waitersDuringOutage.clear();
      } else {
        for (GrantQueue<MemoryRequest> lock : locks.values()) {
          lock.holders()
              .forEach(holder -> holder.listener.lost("a test called TestStore.takeAway"));
          waitersDuringOutage.addAll(lock.waiters());
        }
        locks.clear();
      }
      return available;
    });
  }

  void submitRequest(MemoryRequest request) {
    commands.add(() -> acquire(request));
  }

  CompletableFuture<?> submitRelease(MemoryRequest request) {
    return CompletableFuture.runAsync(() -> remove(request), commands::add);
  }

  <T> CompletableFuture<T> submitQuery(StoreQuery<T> query) {
    return CompletableFuture.supplyAsync(() -> query.castResult(runQuery(query)), commands::add);
  }

  /** Removes the grants that a closed client still has. */
  void expireClient(MemoryStore client) {
    commands.add(() -> {
      List<MemoryRequest> holders = new ArrayList<>();
      locks.values().forEach(lock -> holders.addAll(lock.holders()));
      holders.stream().filter(holder -> holder.client.equals(client)).forEach(this::remove);
    });
    flush();
  }

  void flush() {
    while (!commands.isEmpty() && running.compareAndSet(false, true)) {
      try {
        for (Runnable command = commands.poll(); command != null; command = commands.poll()) {
          command.run();
        }
      } finally {
        running.set(false);
      }
    }
  }

  private Object runQuery(StoreQuery<?> query) {
    if (!available) {
      throw newOutage();
    }
    return switch (query) {
      case StoreQuery.Inspect(String name) -> describeHolders(name);
      case StoreQuery.ListLocks(String prefix, _) -> new LockStore.Page(listLocks(prefix), "");
      case StoreQuery.Revoke(String name, long token) -> revoke(name, token);
      case StoreQuery.ReadRecord(String name) -> records.read(name);
      case StoreQuery.WriteRecord write -> records.write(write);
    };
  }

  private List<LockState> listLocks(String prefix) {
    return locks.entrySet().stream()
        .filter(lock -> lock.getKey().startsWith(prefix))
        .map(lock ->
            new LockState(
                lock.getKey(), describeHolders(lock.getKey()), lock.getValue().waiters().size()))
        .toList();
  }

  private boolean revoke(String name, long token) {
    Optional<MemoryRequest> match =
        getHolders(name).stream().filter(holder -> holder.hasToken(token)).findAny();
    match.ifPresent(holder -> holder.listener.revoked());
    return match.isPresent();
  }

  private List<Holder> describeHolders(String name) {
    return getHolders(name).stream().map(MemoryRequest::toHolder).toList();
  }

  private boolean runAndWait(Supplier<Boolean> command) {
    CompletableFuture<Boolean> result = CompletableFuture.supplyAsync(command, commands::add);
    flush();
    return result.join();
  }

  private void acquire(MemoryRequest entry) {
    Request request = entry.request;
    if (!available && request.queues()) {
      waitersDuringOutage.add(entry);
    } else if (!available) {
      entry.listener.failed(newOutage());
    } else {
      GrantQueue<MemoryRequest> lock =
          locks.computeIfAbsent(request.name(), _ -> new GrantQueue<>());
      int conflictingCapacity = lock.findConflictingCapacity(request.mode());
      if (conflictingCapacity > 0) {
        entry.listener.rejected(request.mode().describeCapacityMismatch(conflictingCapacity));
      } else if (lock.request(entry, request.mode(), request.queues())) {
        entry.grant();
      } else if (!request.queues()) {
        entry.listener.refused();
      }
    }
  }

  private void remove(MemoryRequest entry) {
    waitersDuringOutage.remove(entry);
    GrantQueue<MemoryRequest> lock = locks.get(entry.request.name());
    if (lock != null) {
      lock.release(entry).forEach(MemoryRequest::grant);
      if (lock.isEmpty()) {
        locks.remove(entry.request.name());
      }
    }
  }

  private List<MemoryRequest> getHolders(String name) {
    GrantQueue<MemoryRequest> lock = locks.get(name);
    return lock == null ? List.of() : lock.holders();
  }

  private static StoreUnavailableException newOutage() {
    return new StoreUnavailableException(
        "The memory store is unavailable, because a test called TestStore.takeAway.",
        Duration.ofSeconds(1),
        null);
  }
}
