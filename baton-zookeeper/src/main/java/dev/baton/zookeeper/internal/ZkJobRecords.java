package dev.baton.zookeeper.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baton.spi.VersionedRecord;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper.Node;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper.Pending;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.data.Stat;

/** Job records. Each is a znode with the text {@code <version> <milliseconds to keep> <text>}. */
final class ZkJobRecords {
  private static final int SWEEP_PAGE_SIZE = 100;

  /** A longer list could exceed the client's response limit, which would close the connection. */
  private static final int MAX_LISTED_CHILDREN = 10_000;

  private final NodeLayout layout;
  private final AsyncZooKeeper client;
  private int bucketIndex;
  private String lastSweptNode = "";

  ZkJobRecords(NodeLayout layout) {
    this.layout = layout;
    this.client = layout.getClient();
  }

  /** Writes first, which returns the server's time and ensures that the read is not stale. */
  Optional<VersionedRecord> readRecord(String name) throws KeeperException, InterruptedException {
    long nowMillis = layout.zk().setData(layout.getRecordsPath(), new byte[0], -1).getMtime();
    return client
        .readNode(layout.getRecordPath(name), null)
        .await()
        .flatMap(node -> parseIfUnexpired(node, nowMillis));
  }

  boolean writeRecord(String name, long version, String text, Duration retention, long nowMillis)
      throws KeeperException, InterruptedException {
    String path = layout.getRecordPath(name);
    byte[] data = (version + " " + retention.toMillis() + " " + text).getBytes(UTF_8);
    while (true) {
      Node existing = client.readNode(path, null).await().orElse(null);
      try {
        if (existing == null) {
          // A recreated znode has version 0 again, so a sweep detects it by the bucket's version.
          layout
              .zk()
              .multi(
                  List.of(
                      Op.create(path, data, layout.acl(), CreateMode.PERSISTENT),
                      Op.setData(
                          layout.getRecordBucketPath(NodeLayout.getBucketIndex(name)),
                          new byte[0],
                          -1)));
        } else if (parseIfUnexpired(existing, nowMillis)
            .filter(stored -> stored.version() > version)
            .isPresent()) {
          return false;
        } else {
          layout.zk().setData(path, data, existing.stat().getVersion());
        }
        return true;
      } catch (KeeperException.NoNodeException _) {
        layout.createMissingBranches();
      } catch (KeeperException.NodeExistsException | KeeperException.BadVersionException _) {
        // Another client wrote concurrently, so read again.
      }
    }
  }

  /**
   * Continues through the buckets until it has read one page of records, and deletes the expired.
   */
  void deleteExpiredPage(long nowMillis) throws KeeperException, InterruptedException {
    for (int readCount = 0, visitedBucketCount = 0;
        readCount < SWEEP_PAGE_SIZE && visitedBucketCount < NodeLayout.BUCKET_COUNT;
        visitedBucketCount++) {
      String path = layout.getRecordBucketPath(bucketIndex);
      Stat bucketStat = client.readStat(path).await().orElseGet(Stat::new);
      List<String> page =
          bucketStat.getNumChildren() == 0 || bucketStat.getNumChildren() > MAX_LISTED_CHILDREN
              ? List.of()
              : listNextPage(path);
      for (Pending<Node> stored :
          page.stream().map(node -> client.readNode(path + "/" + node, null)).toList()) {
        stored
            .await()
            .filter(node -> parseIfUnexpired(node, nowMillis).isEmpty())
            .ifPresent(node -> deleteIfUnchanged(node, path, bucketStat));
      }
      readCount += page.size();
      lastSweptNode = page.size() < SWEEP_PAGE_SIZE ? "" : page.get(SWEEP_PAGE_SIZE - 1);
      bucketIndex =
          lastSweptNode.isEmpty() ? (bucketIndex + 1) % NodeLayout.BUCKET_COUNT : bucketIndex;
    }
  }

  private List<String> listNextPage(String bucketPath)
      throws KeeperException, InterruptedException {
    return client.listChildren(bucketPath, null).await().orElse(List.of()).stream()
        .filter(node -> node.compareTo(lastSweptNode) > 0)
        .sorted()
        .limit(SWEEP_PAGE_SIZE)
        .toList();
  }

  /** Does nothing if the record or its bucket has changed since it was read. */
  private void deleteIfUnchanged(Node stored, String bucketPath, Stat bucketStat) {
    client.runTransaction(
        List.of(
            Op.check(bucketPath, bucketStat.getVersion()),
            Op.delete(stored.path(), stored.stat().getVersion())),
        _ -> true);
  }

  private static Optional<VersionedRecord> parseIfUnexpired(Node node, long nowMillis) {
    String[] fields = node.text().split(" ", 3);
    long ageMillis = Math.max(0, nowMillis - node.stat().getMtime());
    return ageMillis < Long.parseLong(fields[1])
        ? Optional.of(
            new VersionedRecord(Long.parseLong(fields[0]), fields[2], Duration.ofMillis(ageMillis)))
        : Optional.empty();
  }
}
