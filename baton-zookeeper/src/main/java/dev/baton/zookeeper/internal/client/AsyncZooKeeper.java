package dev.baton.zookeeper.internal.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * Sends ZooKeeper's operations asynchronously, so that a whole batch is in flight at once and
 * shares the server's disk writes. A result is empty if a znode is missing, already exists, has
 * children or has another version.
 */
public record AsyncZooKeeper(ZooKeeper zk) {
  public record Node(String path, String text, Stat stat) {}

  /** A new sequential znode, and the id of the transaction that created it. */
  public record Created(String path, long zxid) {
    public Created(String path, Stat stat) {
      this(path, stat.getCzxid());
    }
  }

  /** A lock that has no znode yet, and the name prefix of its first request's znode. */
  public record NewLock(String path, String name, String requestPrefix) {}

  /** An operation that is in flight. */
  public static final class Pending<T> {
    private final CompletableFuture<Optional<T>> result = new CompletableFuture<>();

    public Optional<T> await() throws KeeperException, InterruptedException {
      try {
        return result.get();
      } catch (ExecutionException e) {
        throw (KeeperException) requireNonNull(e.getCause());
      }
    }

    private void completeWith(int code, Supplier<T> value) {
      switch (Code.get(code)) {
        case OK -> result.complete(Optional.of(value.get()));
        case NONODE, NODEEXISTS, NOTEMPTY, BADVERSION -> result.complete(Optional.empty());
        default -> result.completeExceptionally(KeeperException.create(Code.get(code)));
      }
    }
  }

  /** A znode that was created manually can have null data. */
  public static String decodeText(byte @Nullable [] data) {
    return data == null ? "" : new String(data, UTF_8);
  }

  /** Returns the response size above which the client closes its connection. */
  public static int getMaxResponseBytes(ZKClientConfig config) {
    return config.getInt(
        ZKClientConfig.JUTE_MAXBUFFER, ZKClientConfig.CLIENT_MAX_PACKET_LENGTH_DEFAULT);
  }

  public Pending<Created> createRequest(String prefix, String text, List<ACL> acl) {
    Pending<Created> operation = new Pending<>();
    zk.create(
        prefix,
        text.getBytes(UTF_8),
        acl,
        CreateMode.EPHEMERAL_SEQUENTIAL,
        (code, _, _, created, stat) ->
            operation.completeWith(code, () -> new Created(created, stat)),
        null);
    return operation;
  }

  /** Atomically creates the znodes of {@code locks}, and returns those of their first requests. */
  public Pending<List<Created>> createLocks(List<NewLock> locks, String text, List<ACL> acl) {
    byte[] data = text.getBytes(UTF_8);
    List<Op> ops = new ArrayList<>();
    for (NewLock lock : locks) {
      String request = lock.path() + "/" + lock.requestPrefix();
      ops.add(Op.create(lock.path(), lock.name().getBytes(UTF_8), acl, CreateMode.CONTAINER));
      ops.add(Op.create(request, data, acl, CreateMode.EPHEMERAL_SEQUENTIAL));
    }
    return runTransaction(ops, AsyncZooKeeper::getCreatedRequests);
  }

  /** Only the result for a lock has a Stat, but all znodes of a transaction have the same zxid. */
  private static List<Created> getCreatedRequests(List<OpResult> results) {
    Stat stat = ((OpResult.CreateResult) results.get(0)).getStat();
    List<Created> requests = new ArrayList<>();
    for (int i = 1; i < results.size(); i += 2) {
      requests.add(new Created(((OpResult.CreateResult) results.get(i)).getPath(), stat));
    }
    return requests;
  }

  public Pending<Boolean> deleteNode(String path) {
    Pending<Boolean> operation = new Pending<>();
    zk.delete(path, -1, (code, _, _) -> operation.completeWith(code, () -> true), null);
    return operation;
  }

  /** Deletes {@code paths} atomically. */
  public Pending<Boolean> deleteNodes(List<String> paths) {
    return paths.size() == 1
        ? deleteNode(paths.get(0))
        : runTransaction(paths.stream().map(path -> Op.delete(path, -1)).toList(), results -> true);
  }

  public <T> Pending<T> runTransaction(List<Op> ops, Function<List<OpResult>, T> resultMapper) {
    Pending<T> operation = new Pending<>();
    zk.multi(
        ops,
        (code, _, _, results) -> operation.completeWith(code, () -> resultMapper.apply(results)),
        null);
    return operation;
  }

  public Pending<Stat> readStat(String path) {
    Pending<Stat> operation = new Pending<>();
    zk.exists(path, false, (code, _, _, stat) -> operation.completeWith(code, () -> stat), null);
    return operation;
  }

  public Pending<Stat> writeText(String path, String text) {
    Pending<Stat> operation = new Pending<>();
    zk.setData(
        path,
        text.getBytes(UTF_8),
        -1,
        (code, _, _, stat) -> operation.completeWith(code, () -> stat),
        null);
    return operation;
  }

  public Pending<Node> readNode(String path, @Nullable Watcher watcher) {
    Pending<Node> operation = new Pending<>();
    zk.getData(
        path,
        watcher,
        (code, _, _, data, stat) ->
            operation.completeWith(code, () -> new Node(path, decodeText(data), stat)),
        null);
    return operation;
  }

  public Pending<List<String>> listChildren(String path, @Nullable Watcher watcher) {
    Pending<List<String>> operation = new Pending<>();
    zk.getChildren(
        path, watcher, (code, _, _, names) -> operation.completeWith(code, () -> names), null);
    return operation;
  }

  /** After this call, reads reflect every write that the leader had committed before it. */
  public void syncWithLeader(String path) throws KeeperException, InterruptedException {
    Pending<Boolean> operation = new Pending<>();
    zk.sync(path, (code, _, _) -> operation.completeWith(code, () -> true), null);
    operation.await();
  }
}
