package dev.baton.zookeeper.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baton.spi.Request;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper.Pending;
import java.net.URLEncoder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;

/**
 * The paths of a namespace's znodes, on one ZooKeeper client. See docs/stored-formats.md.
 *
 * @param acl the root's ACL, which every znode gets
 * @param tokenBase the offset that makes tokens start at the root's creation time in microseconds
 */
record NodeLayout(ZooKeeper zk, String root, List<ACL> acl, long tokenBase) {
  /** Locks are spread over buckets, because all children of a znode must fit in one response. */
  static final int BUCKET_COUNT = 16;

  /** The readable part, a tilde and a SHA-256 in Base64. */
  static final int MAX_NODE_NAME_LENGTH = 92;

  private static final String FORMAT = "baton/1";
  private static final String LOCKS = "/locks";
  private static final List<String> BRANCHES = List.of("/sessions", "/notes", LOCKS);
  private static final int MAX_READABLE_LENGTH = 48;

  /** Creates a missing root through Curator, so that Curator's namespace and ACLs apply. */
  static NodeLayout open(CuratorFramework curator, String namespace) throws Exception {
    String path = "/" + namespace;
    if (curator.checkExists().forPath(path) == null) {
      try {
        curator.create().creatingParentsIfNeeded().forPath(path, FORMAT.getBytes(UTF_8));
      } catch (KeeperException.NodeExistsException _) {
        // Another client created it concurrently.
      }
    }
    String root =
        ZKPaths.fixForNamespace(
            curator.getNamespace().isEmpty() ? null : curator.getNamespace(), path);
    ZooKeeper zk = curator.getZookeeperClient().getZooKeeper();
    Stat stat = new Stat();
    String format = AsyncZooKeeper.decodeText(zk.getData(root, false, stat));
    if (!format.equals(FORMAT)) {
      throw new IllegalStateException(
          format.matches("baton/\\d+")
              ? root
                  + " has the format "
                  + format
                  + ", but this version supports only "
                  + FORMAT
                  + " and changed nothing. Upgrade Baton."
              : root
                  + " is another program's znode, so Baton changed nothing. Choose another path or namespace.");
    }
    List<ACL> acl = zk.getACL(root, null);
    if (acl.stream()
        .map(ACL::getId)
        .anyMatch(id -> id.getScheme().equals("digest") && id.getId().endsWith(":x"))) {
      throw new IllegalStateException(
          "this user cannot read the ACL of "
              + root
              + ", which Baton copies to all its znodes. Grant the ADMIN permission on it.");
    }
    NodeLayout layout =
        new NodeLayout(
            zk, root, acl, stat.getCtime() * 1000 - stat.getCzxid() * Request.MAX_TOKENS);
    if (stat.getNumChildren() < BRANCHES.size()) {
      layout.createMissingBranches();
    }
    return layout;
  }

  /** Creates the persistent znodes below a new root, or any that were deleted manually. */
  void createMissingBranches() throws KeeperException, InterruptedException {
    List<String> paths = new ArrayList<>();
    BRANCHES.forEach(branch -> paths.add(root + branch));
    for (int bucket = 0; bucket < BUCKET_COUNT; bucket++) {
      paths.add(getLockBucketPath(bucket));
      paths.add(getRecordBucketPath(bucket));
    }
    List<Pending<Stat>> stats = paths.stream().map(getClient()::readStat).toList();
    List<Op> creations = new ArrayList<>();
    for (int i = 0; i < paths.size(); i++) {
      if (stats.get(i).await().isEmpty()) {
        creations.add(Op.create(paths.get(i), new byte[0], acl, CreateMode.PERSISTENT));
      }
    }
    try {
      if (!creations.isEmpty()) {
        zk.multi(creations);
      }
    } catch (KeeperException.NodeExistsException _) {
      // Another client created it concurrently.
    }
  }

  AsyncZooKeeper getClient() {
    return new AsyncZooKeeper(zk);
  }

  String getSessionPath(String sessionId) {
    return root + "/sessions/" + sessionId;
  }

  String getRecordsPath() {
    return root + "/notes";
  }

  String getRecordBucketPath(int bucket) {
    return getRecordsPath() + "/" + bucket;
  }

  String getRecordPath(String name) {
    return getRecordBucketPath(getBucketIndex(name)) + "/" + encodeNodeName(name);
  }

  String getLockBucketPath(int bucket) {
    return root + LOCKS + "/" + bucket;
  }

  String getLockPath(String name) {
    return getLockBucketPath(getBucketIndex(name)) + "/" + encodeNodeName(name);
  }

  /** Returns the path of the lock, given the path of a lock or of a request. */
  String extractLockPath(String path) {
    int bucketEnd = path.indexOf('/', (root + LOCKS).length() + 1);
    int lockEnd = path.indexOf('/', bucketEnd + 1);
    return lockEnd < 0 ? path : path.substring(0, lockEnd);
  }

  /** Requests are granted in the order of their creation, so their tokens increase. */
  long computeFirstToken(long requestZxid) {
    long token = tokenBase + requestZxid * Request.MAX_TOKENS;
    if (token >= (1L << 53) - Request.MAX_TOKENS) {
      throw new IllegalStateException(
          "the tokens of "
              + root
              + " have reached 2^53, after about 26,000 leader elections. Use a new namespace, and reset the stored fencing tokens.");
    }
    return token;
  }

  static int getBucketIndex(String name) {
    return Math.floorMod(name.hashCode(), BUCKET_COUNT);
  }

  /**
   * Returns the common prefix of the znode names of all lock names that start with {@code prefix}.
   */
  static String encodeNodePrefix(String prefix) {
    String encoded = encode(prefix);
    return encoded.substring(0, Math.min(encoded.length(), MAX_READABLE_LENGTH));
  }

  private static String encodeNodeName(String name) {
    String encoded = encode(name);
    if (encoded.length() <= MAX_READABLE_LENGTH) {
      return encoded;
    }
    try {
      byte[] hash = MessageDigest.getInstance("SHA-256").digest(name.getBytes(UTF_8));
      return encodeNodePrefix(name)
          + "~"
          + Base64.getUrlEncoder().withoutPadding().encodeToString(hash);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JDK has SHA-256", e);
    }
  }

  /** ZooKeeper rejects many characters, and the names "." and "..". */
  private static String encode(String name) {
    return URLEncoder.encode(name, UTF_8).replace(".", "%2E").replace("%3A", ":");
  }
}
