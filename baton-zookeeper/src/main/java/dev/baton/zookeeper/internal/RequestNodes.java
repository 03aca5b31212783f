package dev.baton.zookeeper.internal;

import static java.util.Objects.requireNonNull;

import dev.baton.internal.support.ProcessId;
import dev.baton.spi.Request;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper.Created;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper.NewLock;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper.Node;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper.Pending;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * Creates and deletes the znodes of one session's requests. A transaction costs the server more
 * than a znode does, so operations are grouped where the group is likely to succeed. Every method
 * can be interrupted and repeated: if a response was lost, the znode is found by its name prefix.
 */
final class RequestNodes {
  /** Keeps a transaction far below ZooKeeper's 1 MB, even with the longest names. */
  private static final int MAX_GROUP_SIZE = 32;

  /** A slash, the sequence number, and the path's length in a transaction. */
  private static final int PATH_OVERHEAD_BYTES = 15;

  /**
   * In a group, alone, and under an existing lock. If all three fail, the bucket may be missing.
   */
  private static final int ATTEMPTS_BEFORE_REPAIR = 3;

  /** Operations that have been sent, and whose responses have not been processed. */
  interface PendingOperation {
    void await() throws KeeperException, InterruptedException;
  }

  private final String sessionId;
  private final NodeLayout layout;
  private final EphemeralPathQuota quota;
  private final String process = ProcessId.current().toString();
  private final Map<Long, LocalRequest> requestsById = new HashMap<>();
  private final NodeExistenceCache existenceCache = new NodeExistenceCache();

  RequestNodes(String sessionId, NodeLayout layout) {
    this.sessionId = sessionId;
    this.layout = layout;
    this.quota = EphemeralPathQuota.forClient(layout.zk());
  }

  @Nullable LocalRequest findRequest(long id) {
    return requestsById.get(id);
  }

  List<LocalRequest> getRequests() {
    return List.copyOf(requestsById.values());
  }

  /** Returns null if the request would exceed the {@link EphemeralPathQuota}. */
  @Nullable LocalRequest addRequest(long id, Request request) {
    LocalRequest local = new LocalRequest(id, request, layout.getLockPath(request.name()));
    if (!quota.tryReserveBytes(countPathBytes(local))) {
      return null;
    }
    requestsById.put(id, local);
    return local;
  }

  /**
   * Stores the wait, so that readers can compute the time of the grant from the znode's creation
   * time.
   */
  void recordWait(LocalRequest local, long waitMillis) {
    layout.getClient().writeText(getNodePath(local), formatNodeText(waitMillis));
  }

  void resolveUnknownOutcomes(Collection<LocalRequest> requests, AsyncZooKeeper client)
      throws KeeperException, InterruptedException {
    List<LocalRequest> unresolved =
        requests.stream().filter(local -> local.outcomeUnknown).toList();
    if (unresolved.isEmpty()) {
      return;
    }
    client.syncWithLeader(layout.root());
    Map<String, LockQueue> queuesByPath =
        LockQueue.readQueues(
            unresolved.stream().map(local -> local.lockPath).toList(), _ -> null, client);
    Map<LocalRequest, Pending<Node>> pendingNodes = new HashMap<>();
    for (LocalRequest local : unresolved) {
      requireNonNull(queuesByPath.get(local.lockPath))
          .findByPrefix(getNodePrefix(local))
          .ifPresent(nodeName ->
              pendingNodes.put(
                  local, client.readNode(local.lockPath + "/" + nodeName.text(), null)));
    }
    for (LocalRequest local : unresolved) {
      Pending<Node> pendingNode = pendingNodes.get(local);
      Optional<Node> node = pendingNode == null ? Optional.empty() : pendingNode.await();
      recordNode(local, node.map(found -> new Created(found.path(), found.stat())).orElse(null));
    }
  }

  /**
   * Creates a znode for each request that has none. A request that also creates its lock's znode is
   * granted. If the prediction of whether that znode exists is wrong, it retries the other way.
   *
   * @param existingLockPaths locks whose znodes are known to exist
   */
  void createNodes(List<LocalRequest> requests, Set<String> existingLockPaths)
      throws KeeperException, InterruptedException {
    List<LocalRequest> requestsWithoutNode = filterWithoutNode(requests);
    for (int failureCount = 0; !requestsWithoutNode.isEmpty(); failureCount++) {
      if (failureCount >= ATTEMPTS_BEFORE_REPAIR) {
        layout.createMissingBranches();
      }
      Set<String> seenLockPaths = new HashSet<>();
      List<LocalRequest> firstRequests = new ArrayList<>();
      List<LocalRequest> laterRequests = new ArrayList<>();
      for (LocalRequest local : requestsWithoutNode) {
        local.outcomeUnknown = true;
        local.contended =
            !seenLockPaths.add(local.lockPath)
                || existingLockPaths.contains(local.lockPath)
                || existenceCache.isLikelyToExist(local.lockPath);
        (local.contended ? laterRequests : firstRequests).add(local);
      }
      List<PendingOperation> creations = new ArrayList<>();
      splitIntoGroups(firstRequests, existenceCache.hasRecentConflict() ? 1 : MAX_GROUP_SIZE)
          .forEach(group -> creations.add(createLockGroup(group)));
      laterRequests.forEach(local -> creations.add(appendRequest(local)));
      awaitAll(creations);
      requestsWithoutNode = filterWithoutNode(requestsWithoutNode);
      existingLockPaths = Set.of();
    }
  }

  /** Removes {@code requests} with their znodes, and the znode of each lock that becomes empty. */
  PendingOperation removeRequests(Collection<LocalRequest> requests, AsyncZooKeeper client) {
    List<String> paths = new ArrayList<>();
    Set<String> uncontendedLockPaths = new LinkedHashSet<>();
    Set<String> contendedLockPaths = new LinkedHashSet<>();
    for (LocalRequest local : requests) {
      if (local.hasNode) {
        local.outcomeUnknown = true;
        paths.add(getNodePath(local));
        (local.contended ? contendedLockPaths : uncontendedLockPaths).add(local.lockPath);
      }
    }
    List<PendingOperation> operations = new ArrayList<>();
    // Requests and locks are deleted in separate transactions: a concurrent request makes the
    // delete of its lock fail, and that must not delay a release.
    operations.add(deleteInGroups(paths, client, _ -> {}));
    uncontendedLockPaths.forEach(lock -> existenceCache.recordExistence(lock, false));
    operations.add(
        deleteInGroups(
            List.copyOf(uncontendedLockPaths),
            client,
            lock -> existenceCache.recordExistence(lock, true)));
    contendedLockPaths.forEach(lock -> operations.add(deleteIfEmpty(lock, client)));
    return () -> {
      awaitAll(operations);
      for (LocalRequest local : requests) {
        requestsById.remove(local.id);
        quota.releaseBytes(countPathBytes(local));
      }
    };
  }

  /** Returns the name of the request's znode without the sequence number. */
  String getNodePrefix(LocalRequest local) {
    return RequestNodeName.formatPrefix(sessionId, local.id, local.request);
  }

  /** The requests get the same zxid and so the same token, so each must be for a different lock. */
  private PendingOperation createLockGroup(List<LocalRequest> group) {
    List<NewLock> locks =
        group.stream()
            .map(local -> new NewLock(local.lockPath, local.request.name(), getNodePrefix(local)))
            .toList();
    Pending<List<Created>> result =
        layout.getClient().createLocks(locks, formatNodeText(0), layout.acl());
    return () -> {
      List<Created> nodes = result.await().orElse(null);
      for (int i = 0; i < group.size(); i++) {
        LocalRequest local = group.get(i);
        recordNode(local, nodes == null ? null : nodes.get(i));
        local.granted = nodes != null;
        existenceCache.recordCreateResult(local.granted);
      }
      if (nodes == null && group.size() == 1) {
        existenceCache.recordExistence(group.getFirst().lockPath, true);
      }
    };
  }

  private PendingOperation appendRequest(LocalRequest local) {
    Pending<Created> result =
        layout
            .getClient()
            .createRequest(
                local.lockPath + "/" + getNodePrefix(local), formatNodeText(0), layout.acl());
    return () -> {
      recordNode(local, result.await().orElse(null));
      existenceCache.recordExistence(local.lockPath, local.hasNode);
    };
  }

  /** If a znode is missing or has children, its group fails and is retried one znode at a time. */
  private static PendingOperation deleteInGroups(
      List<String> paths, AsyncZooKeeper client, Consumer<String> onFailure) {
    List<PendingOperation> operations = new ArrayList<>();
    for (List<String> group : splitIntoGroups(paths, MAX_GROUP_SIZE)) {
      Pending<Boolean> result = client.deleteNodes(group);
      operations.add(() -> {
        if (result.await().isPresent()) {
          return;
        }
        if (group.size() == 1) {
          onFailure.accept(group.getFirst());
        } else {
          awaitAll(
              group.stream()
                  .map(path -> deleteInGroups(List.of(path), client, onFailure))
                  .toList());
        }
      });
    }
    return () -> awaitAll(operations);
  }

  /** Reads first, because even a failed delete is written to every server's transaction log. */
  private PendingOperation deleteIfEmpty(String lock, AsyncZooKeeper client) {
    Pending<Stat> statResult = client.readStat(lock);
    return () -> {
      boolean hasChildren =
          statResult.await().filter(stat -> stat.getNumChildren() > 0).isPresent();
      existenceCache.recordExistence(lock, hasChildren);
      if (!hasChildren) {
        // If this delete is lost, the server removes the empty container znode later.
        client.deleteNode(lock);
      }
    };
  }

  private static void recordNode(LocalRequest local, @Nullable Created node) {
    local.hasNode = node != null;
    if (node != null) {
      local.sequence = RequestNodeName.parseSequence(node.path());
      local.zxid = node.zxid();
    }
    local.outcomeUnknown = false;
  }

  private String getNodePath(LocalRequest local) {
    return local.lockPath
        + "/"
        + getNodePrefix(local)
        + RequestNodeName.formatSequence(local.sequence);
  }

  private String formatNodeText(long waitMillis) {
    return waitMillis + " " + process;
  }

  private int countPathBytes(LocalRequest local) {
    return local.lockPath.length() + getNodePrefix(local).length() + PATH_OVERHEAD_BYTES;
  }

  private static List<LocalRequest> filterWithoutNode(List<LocalRequest> requests) {
    return requests.stream().filter(local -> !local.hasNode).toList();
  }

  private static void awaitAll(List<PendingOperation> operations)
      throws KeeperException, InterruptedException {
    for (PendingOperation operation : operations) {
      operation.await();
    }
  }

  private static <T> List<List<T>> splitIntoGroups(List<T> elements, int size) {
    List<List<T>> groups = new ArrayList<>();
    for (int start = 0; start < elements.size(); start += size) {
      groups.add(elements.subList(start, Math.min(start + size, elements.size())));
    }
    return groups;
  }
}
