package dev.baton.zookeeper.internal;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.baton.internal.support.Ticker;
import dev.baton.spi.rounds.Link.Change;
import dev.baton.spi.rounds.Link.EventListener;
import dev.baton.zookeeper.internal.RequestNodes.PendingOperation;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper.Node;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper.Pending;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;

/**
 * Decides which requests of one Baton session hold their locks, and sets watches for those that
 * wait. Their znodes all belong to one ZooKeeper session. Each method sends the operations of a
 * whole batch before it awaits any, and can be interrupted and repeated.
 */
final class ZkSession {
  private final String id;
  private final NodeLayout layout;
  private final RequestNodes nodes;
  private final Map<String, Set<LocalRequest>> waitersByLockPath = new HashMap<>();
  private final Map<LocalRequest, Long> unrecordedWaitMillis = new HashMap<>();
  private final Set<String> changedLockPaths = ConcurrentHashMap.newKeySet();
  private final Watcher watcher;

  ZkSession(String id, NodeLayout layout, Runnable pollTrigger) {
    this.id = id;
    this.layout = layout;
    this.nodes = new RequestNodes(id, layout);
    this.watcher =
        event -> {
          if (event.getPath() != null) {
            changedLockPaths.add(layout.extractLockPath(event.getPath()));
            pollTrigger.run();
          }
        };
  }

  boolean belongsTo(ZooKeeper zk) {
    return layout.zk().equals(zk);
  }

  void applyChanges(List<Change> changes, EventListener listener)
      throws KeeperException, InterruptedException {
    List<LocalRequest> releases = new ArrayList<>();
    List<LocalRequest> acquires = new ArrayList<>();
    for (Change change : changes) {
      LocalRequest local = nodes.findRequest(change.id());
      if (change.isAcquire()) {
        local = local == null ? nodes.addRequest(change.id(), change.request()) : local;
        if (local == null) {
          listener.rejected(change.id(), EphemeralPathQuota.EXCEEDED_REASON);
        } else {
          acquires.add(local);
        }
      } else if (local != null) {
        // Before the delete: if its response is lost, a poll would report the znode as missing.
        stopWaiting(local);
        unrecordedWaitMillis.remove(local);
        releases.add(local);
      }
    }
    nodes.resolveUnknownOutcomes(releases, layout.getClient());
    nodes.resolveUnknownOutcomes(acquires, layout.getClient());
    PendingOperation removal = nodes.removeRequests(releases, layout.getClient());
    nodes.createNodes(acquires, waitersByLockPath.keySet());
    removal.await();
    evaluateRequests(acquires, listener);
  }

  /** Evaluates the waiters of the locks whose watches have fired. */
  void pollChangedLocks(EventListener listener) throws KeeperException, InterruptedException {
    List<LocalRequest> waiting = new ArrayList<>();
    for (String lock : List.copyOf(changedLockPaths)) {
      changedLockPaths.remove(lock);
      waiting.addAll(waitersByLockPath.getOrDefault(lock, Set.of()));
    }
    evaluateRequests(waiting, listener);
  }

  void recordWaits() {
    unrecordedWaitMillis.forEach(nodes::recordWait);
    unrecordedWaitMillis.clear();
  }

  /** Takes a {@code client}, because Curator may have replaced the one that created the znodes. */
  void removeNodes(AsyncZooKeeper client) throws KeeperException, InterruptedException {
    List<LocalRequest> requests = nodes.getRequests();
    nodes.resolveUnknownOutcomes(requests, client);
    nodes.removeRequests(requests, client).await();
    client.deleteNode(layout.getSessionPath(id)).await();
  }

  /** Grants or rejects each request, or sets a watch for it. */
  private void evaluateRequests(List<LocalRequest> requests, EventListener listener)
      throws KeeperException, InterruptedException {
    requests.stream()
        .filter(local -> local.granted)
        .forEach(local -> notifyGranted(local, listener));
    List<LocalRequest> undecided = requests.stream().filter(local -> !local.granted).toList();
    while (!undecided.isEmpty()) {
      Map<String, LockQueue> queuesByPath = readQueuesAndWatch(undecided);
      Map<LocalRequest, Pending<Node>> watches = new LinkedHashMap<>();
      Map<LocalRequest, Integer> rejections = new LinkedHashMap<>();
      for (LocalRequest local : undecided) {
        LockQueue queue = requireNonNull(queuesByPath.get(local.lockPath));
        RequestNodeName nodeName = queue.findByPrefix(nodes.getNodePrefix(local)).orElse(null);
        if (nodeName == null) {
          listener.sessionEnded("its znodes were deleted from ZooKeeper");
          return;
        }
        local.contended = queue.size() > 1;
        int conflictingCapacity = local.hasWaited ? 0 : queue.findConflictingCapacity(nodeName);
        if (conflictingCapacity == 0 && queue.isHeldBy(nodeName)) {
          grantRequest(local, listener);
        } else if (conflictingCapacity > 0 || !local.request.queues()) {
          rejections.put(local, conflictingCapacity);
        } else {
          local.hasWaited = true;
          waitersByLockPath.computeIfAbsent(local.lockPath, _ -> new LinkedHashSet<>()).add(local);
          queue
              .findBlocker(nodeName)
              .ifPresent(blocker -> watches.put(local, watchBlocker(local.lockPath, blocker)));
        }
      }
      rejectRequests(rejections, listener);
      undecided = new ArrayList<>();
      for (Map.Entry<LocalRequest, Pending<Node>> watch : watches.entrySet()) {
        if (watch.getValue().await().isEmpty()) {
          undecided.add(watch.getKey());
        }
      }
    }
  }

  /**
   * A waiter for permits watches the whole lock, because the release of any holder can grant it.
   */
  private Map<String, LockQueue> readQueuesAndWatch(List<LocalRequest> requests)
      throws KeeperException, InterruptedException {
    Set<String> semaphorePaths =
        requests.stream()
            .filter(local -> local.request.mode().capacity() > 0)
            .map(local -> local.lockPath)
            .collect(toSet());
    return LockQueue.readQueues(
        requests.stream().map(local -> local.lockPath).toList(),
        lock -> semaphorePaths.contains(lock) ? watcher : null,
        layout.getClient());
  }

  private Pending<Node> watchBlocker(String lock, RequestNodeName blocker) {
    return layout.getClient().readNode(lock + "/" + blocker.text(), watcher);
  }

  /**
   * Each value is the conflicting capacity, or 0 for a request that does not wait for a held lock.
   */
  private void rejectRequests(Map<LocalRequest, Integer> rejections, EventListener listener)
      throws KeeperException, InterruptedException {
    nodes.removeRequests(rejections.keySet(), layout.getClient()).await();
    rejections.forEach((local, capacity) -> {
      if (capacity > 0) {
        listener.rejected(local.id, local.request.mode().describeCapacityMismatch(capacity));
      }
    });
  }

  private void grantRequest(LocalRequest local, EventListener listener) {
    local.granted = true;
    if (local.hasWaited) {
      stopWaiting(local);
      unrecordedWaitMillis.put(
          local, TimeUnit.NANOSECONDS.toMillis(Ticker.SYSTEM.nanoTime() - local.createdAtNanos));
    }
    notifyGranted(local, listener);
  }

  private void notifyGranted(LocalRequest local, EventListener listener) {
    listener.granted(local.id, layout.computeFirstToken(local.zxid));
  }

  private void stopWaiting(LocalRequest local) {
    waitersByLockPath.computeIfPresent(
        local.lockPath,
        (_, waiters) -> waiters.remove(local) && waiters.isEmpty() ? null : waiters);
  }
}
