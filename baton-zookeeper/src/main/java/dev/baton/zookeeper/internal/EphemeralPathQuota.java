package dev.baton.zookeeper.internal;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.zookeeper.ZooKeeper;

/**
 * Limits the total path length of one ZooKeeper session's ephemeral znodes. The transaction that
 * closes a session lists them all, and a server that logs a transaction of more than 1 MB cannot
 * restart (ZOOKEEPER-4306).
 */
final class EphemeralPathQuota {
  static final String EXCEEDED_REASON =
      "this client has as many locks and waiters as one ZooKeeper session can hold, about 10,000."
          + " Hold fewer at once, or use more clients";

  private static final int MAX_BYTES = 800_000;

  /** Several Baton clients, and the successive sessions of each, can share a ZooKeeper client. */
  private static final Map<ZooKeeper, EphemeralPathQuota> QUOTAS_BY_CLIENT =
      Collections.synchronizedMap(new WeakHashMap<>());

  @GuardedBy("this")
  private int usedBytes;

  static EphemeralPathQuota forClient(ZooKeeper zk) {
    return QUOTAS_BY_CLIENT.computeIfAbsent(zk, _ -> new EphemeralPathQuota());
  }

  synchronized boolean tryReserveBytes(int byteCount) {
    if (usedBytes + byteCount > MAX_BYTES) {
      return false;
    }
    usedBytes += byteCount;
    return true;
  }

  synchronized void releaseBytes(int byteCount) {
    usedBytes -= byteCount;
  }
}
