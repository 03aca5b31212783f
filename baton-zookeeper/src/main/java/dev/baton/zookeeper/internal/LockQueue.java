package dev.baton.zookeeper.internal;

import dev.baton.spi.GrantQueue;
import dev.baton.spi.Mode;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper.Node;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper.Pending;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Watcher;
import org.jspecify.annotations.Nullable;

/** The children of one lock in the order of their creation, and those that hold it. */
final class LockQueue {
  private static final Comparator<RequestNodeName> CREATION_ORDER =
      Comparator.comparingLong(RequestNodeName::order);

  private final List<RequestNodeName> nodeNames;
  private final List<RequestNodeName> holders;

  private LockQueue(List<RequestNodeName> nodeNames) {
    this.nodeNames = nodeNames;
    nodeNames.sort(CREATION_ORDER);
    GrantQueue<RequestNodeName> queue = new GrantQueue<>();
    for (RequestNodeName nodeName : nodeNames) {
      if (!queue.request(nodeName, nodeName.getMode(), false)) {
        break;
      }
    }
    this.holders = queue.holders();
  }

  /** Lists the children of all {@code lockPaths} concurrently, each with an optional watcher. */
  static Map<String, LockQueue> readQueues(
      Collection<String> lockPaths,
      Function<String, @Nullable Watcher> watcherByPath,
      AsyncZooKeeper client)
      throws KeeperException, InterruptedException {
    Map<String, Pending<List<String>>> listings = new HashMap<>();
    lockPaths.forEach(entry ->
        listings.computeIfAbsent(
            entry, lock -> client.listChildren(lock, watcherByPath.apply(lock))));
    Map<String, LockQueue> queuesByPath = new HashMap<>();
    for (Map.Entry<String, Pending<List<String>>> lock : listings.entrySet()) {
      List<String> children = lock.getValue().await().orElse(List.of());
      queuesByPath.put(
          lock.getKey(), new LockQueue(parseChildren(lock.getKey(), children, client)));
    }
    return queuesByPath;
  }

  List<RequestNodeName> getHolders() {
    return holders;
  }

  int size() {
    return nodeNames.size();
  }

  Optional<RequestNodeName> findByPrefix(String prefix) {
    return nodeNames.stream().filter(nodeName -> nodeName.text().startsWith(prefix)).findAny();
  }

  boolean isHeldBy(RequestNodeName nodeName) {
    return indexOf(nodeName) < holders.size();
  }

  /** Returns the capacity of an earlier request that differs from this one's, or 0. */
  int findConflictingCapacity(RequestNodeName requestNode) {
    int capacity = requestNode.getMode().capacity();
    return capacity == 0
        ? 0
        : nodeNames.subList(0, indexOf(requestNode)).stream()
            .mapToInt(nodeName -> nodeName.getMode().capacity())
            .filter(other -> other > 0 && other != capacity)
            .findFirst()
            .orElse(0);
  }

  /**
   * Returns the last earlier request that excludes this one. Empty for permits: any release can
   * suffice.
   */
  Optional<RequestNodeName> findBlocker(RequestNodeName requestNode) {
    Mode mode = requestNode.getMode();
    if (mode.kind() != Mode.Kind.PERMITS) {
      for (int i = indexOf(requestNode) - 1; i >= 0; i--) {
        if (mode.excludes(nodeNames.get(i).getMode())) {
          return Optional.of(nodeNames.get(i));
        }
      }
    }
    return Optional.empty();
  }

  private int indexOf(RequestNodeName nodeName) {
    return Collections.binarySearch(nodeNames, nodeName, CREATION_ORDER);
  }

  private static List<RequestNodeName> parseChildren(
      String lock, List<String> children, AsyncZooKeeper client)
      throws KeeperException, InterruptedException {
    List<RequestNodeName> nodeNames = new ArrayList<>(children.size());
    children.forEach(
        node -> nodeNames.add(new RequestNodeName(node, RequestNodeName.parseSequence(node))));
    if (nodeNames.stream()
        .allMatch(entry -> entry.order() >= 0 && entry.order() < Integer.MAX_VALUE)) {
      return nodeNames;
    }
    // The sequence counter has overflowed after 2^31 requests, so sort by zxid.
    nodeNames.clear();
    for (String child : children) {
      Optional<Node> node = client.readNode(lock + "/" + child, null).await();
      node.ifPresent(found -> nodeNames.add(new RequestNodeName(child, found.stat().getCzxid())));
    }
    return nodeNames;
  }
}
