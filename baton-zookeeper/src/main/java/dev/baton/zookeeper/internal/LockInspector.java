package dev.baton.zookeeper.internal;

import static java.util.Objects.requireNonNull;

import dev.baton.Holder;
import dev.baton.LockState;
import dev.baton.internal.support.ProcessId;
import dev.baton.spi.LockStore;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper.Node;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper.Pending;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.data.Stat;

/**
 * Reads the holders and waiters of locks, across all clients.
 *
 * @param nowMillis the server's time
 */
record LockInspector(NodeLayout layout, AsyncZooKeeper client, long nowMillis) {
  private static final int PAGE_SIZE = 500;
  private static final int MAX_INSPECTED_HOLDERS = 2;

  /** Covers the response's header, and locks that are created between the count and the listing. */
  private static final int RESERVED_NODE_COUNT = 100;

  private record Grant(RequestNodeName nodeName, Holder holder) {}

  private record LockContents(List<Grant> grants, int waiterCount) {
    List<Holder> getHolders() {
      return grants.stream().map(Grant::holder).toList();
    }
  }

  static LockInspector openAfterSync(NodeLayout layout, long nowMillis)
      throws KeeperException, InterruptedException {
    AsyncZooKeeper client = layout.getClient();
    client.syncWithLeader(layout.root());
    return new LockInspector(layout, client, nowMillis);
  }

  Map<String, List<Holder>> readHolders(Set<String> names)
      throws KeeperException, InterruptedException {
    Map<String, List<Holder>> holders = new HashMap<>();
    // A health check inspects the empty name, which has no znode path. The sync is its round trip.
    List<String> lockNames = names.stream().filter(name -> !name.isEmpty()).toList();
    readLocks(lockNames, MAX_INSPECTED_HOLDERS)
        .forEach((name, contents) -> holders.put(name, contents.getHolders()));
    return holders;
  }

  Optional<RequestNodeName> findHolder(String name, long token)
      throws KeeperException, InterruptedException {
    return readLocks(List.of(name), Integer.MAX_VALUE).values().stream()
        .flatMap(contents -> contents.grants().stream())
        .filter(grant ->
            token >= grant.holder().token()
                && token - grant.holder().token() < grant.nodeName().getTokenCount())
        .map(Grant::nodeName)
        .findAny();
  }

  /**
   * {@code cursor} is a bucket index and the last znode of the previous page, or empty at first.
   */
  LockStore.Page listLocks(String prefix, String cursor)
      throws KeeperException, InterruptedException {
    String[] cursorFields = (cursor.isEmpty() ? "0 " : cursor).split(" ", 2);
    int bucket = Integer.parseInt(cursorFields[0]);
    String path = layout.getLockBucketPath(bucket);
    checkResponseSize(path);
    String nodePrefix = NodeLayout.encodeNodePrefix(prefix);
    List<String> nodes =
        client.listChildren(path, null).await().orElse(List.of()).stream()
            .filter(node -> node.startsWith(nodePrefix) && node.compareTo(cursorFields[1]) > 0)
            .sorted()
            .limit(PAGE_SIZE)
            .toList();
    List<String> names = new ArrayList<>();
    for (Pending<Node> lock :
        nodes.stream().map(node -> client.readNode(path + "/" + node, null)).toList()) {
      lock.await().map(Node::text).filter(name -> name.startsWith(prefix)).ifPresent(names::add);
    }
    List<LockState> locks = new ArrayList<>();
    readLocks(names, Integer.MAX_VALUE)
        .forEach((name, contents) ->
            locks.add(new LockState(name, contents.getHolders(), contents.waiterCount())));
    String nextBucket = bucket + 1 == NodeLayout.BUCKET_COUNT ? "" : (bucket + 1) + " ";
    return new LockStore.Page(
        locks, nodes.size() == PAGE_SIZE ? bucket + " " + nodes.get(PAGE_SIZE - 1) : nextBucket);
  }

  /** Assumes the longest names: ZooKeeper cannot list in pages or report the size in advance. */
  private void checkResponseSize(String bucket) throws KeeperException, InterruptedException {
    int lockCount = client.readStat(bucket).await().map(Stat::getNumChildren).orElse(0);
    long responseBytes =
        (long) (lockCount + RESERVED_NODE_COUNT)
            * (Integer.BYTES + NodeLayout.MAX_NODE_NAME_LENGTH);
    int maxBytes = AsyncZooKeeper.getMaxResponseBytes(layout.zk().getClientConfig());
    if (responseBytes > maxBytes) {
      throw new IllegalStateException(
          "listing the %d locks in %s may take a response of %d bytes, and this client accepts %d. Raise jute.maxbuffer on this client; the servers need no change."
              .formatted(lockCount, bucket, responseBytes, maxBytes));
    }
  }

  private Map<String, LockContents> readLocks(List<String> names, int maxHolders)
      throws KeeperException, InterruptedException {
    List<String> paths = names.stream().map(layout::getLockPath).toList();
    Map<String, LockQueue> queuesByPath = LockQueue.readQueues(paths, _ -> null, client);
    List<List<Pending<Node>>> nodes = new ArrayList<>();
    for (String lock : paths) {
      nodes.add(
          requireNonNull(queuesByPath.get(lock)).getHolders().stream()
              .limit(maxHolders)
              .map(nodeName -> client.readNode(lock + "/" + nodeName.text(), null))
              .toList());
    }
    Map<String, LockContents> locks = new LinkedHashMap<>();
    for (int i = 0; i < names.size(); i++) {
      LockQueue queue = requireNonNull(queuesByPath.get(paths.get(i)));
      List<Grant> grants = new ArrayList<>();
      for (int holderIndex = 0; holderIndex < nodes.get(i).size(); holderIndex++) {
        RequestNodeName nodeName = queue.getHolders().get(holderIndex);
        nodes
            .get(i)
            .get(holderIndex)
            .await()
            .ifPresent(node -> grants.add(parseGrant(nodeName, node)));
      }
      if (queue.size() > 0) {
        locks.put(names.get(i), new LockContents(grants, queue.size() - queue.getHolders().size()));
      }
    }
    return locks;
  }

  /** The text of a request's znode is {@code <milliseconds waited> <pid>@<host>}. */
  private Grant parseGrant(RequestNodeName nodeName, Node node) {
    String[] fields = node.text().split(" ", 2);
    ProcessId process = ProcessId.parse(fields[1]);
    Duration age =
        Duration.ofMillis(
            Math.max(0, nowMillis - node.stat().getCtime() - Long.parseLong(fields[0])));
    return new Grant(
        nodeName,
        new Holder(
            process.host(),
            process.pid(),
            nodeName.getMode().toString(),
            layout.computeFirstToken(node.stat().getCzxid()),
            age));
  }
}
