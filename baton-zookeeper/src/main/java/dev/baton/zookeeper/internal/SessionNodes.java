package dev.baton.zookeeper.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baton.spi.rounds.Link.EventListener;
import dev.baton.zookeeper.internal.client.AsyncZooKeeper;
import java.time.Duration;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * Sends heartbeats and revocations, which both write a session's znode.
 *
 * <p>A heartbeat is a write, because a partitioned follower still serves reads. A revocation
 * appends the request id to the znode, so the holder's next heartbeat fails its version check and
 * reads it.
 */
final class SessionNodes {
  private final NodeLayout layout;
  private final ZooKeeper zk;
  private final SessionTimeoutPolicy timeoutPolicy;
  private final ServerClock clock;

  /** The version of this client's session znode at the last read or write. */
  private @Nullable Integer lastVersion;

  SessionNodes(NodeLayout layout, SessionTimeoutPolicy timeoutPolicy, ServerClock clock) {
    this.layout = layout;
    this.zk = layout.zk();
    this.timeoutPolicy = timeoutPolicy;
    this.clock = clock;
  }

  /** Returns the longest lease that the session supports. */
  Duration createNode(String sessionId) throws KeeperException, InterruptedException {
    String path = layout.getSessionPath(sessionId);
    // An earlier attempt may have created it, possibly in another ZooKeeper session.
    layout.getClient().deleteNode(path);
    Stat stat = new Stat();
    zk.create(path, new byte[0], layout.acl(), CreateMode.EPHEMERAL, stat);
    Duration joinDelay = timeoutPolicy.getJoinDelay(zk);
    if (!joinDelay.isZero()) {
      Thread.sleep(joinDelay);
      stat = zk.setData(path, new byte[0], stat.getVersion());
    }
    recordWrite(stat);
    timeoutPolicy.recordJoin(zk);
    return SessionTimeoutPolicy.getMaxLease(Duration.ofMillis(zk.getSessionTimeout()));
  }

  void sendHeartbeat(String sessionId, EventListener listener)
      throws KeeperException, InterruptedException {
    String path = layout.getSessionPath(sessionId);
    while (true) {
      try {
        if (lastVersion != null) {
          recordWrite(zk.setData(path, new byte[0], lastVersion));
          return;
        }
      } catch (KeeperException.BadVersionException _) {
        // Another client has written a revocation.
      }
      Stat stat = new Stat();
      AsyncZooKeeper.decodeText(zk.getData(path, false, stat))
          .lines()
          .forEach(id -> listener.revoked(Long.parseLong(id)));
      lastVersion = stat.getVersion();
    }
  }

  /** Returns false if the holder's session has ended. */
  boolean revokeGrant(RequestNodeName holder) throws KeeperException, InterruptedException {
    String path = layout.getSessionPath(holder.getSessionId());
    while (true) {
      try {
        Stat stat = new Stat();
        String revokedIds =
            AsyncZooKeeper.decodeText(zk.getData(path, false, stat)) + holder.getRequestId() + "\n";
        zk.setData(path, revokedIds.getBytes(UTF_8), stat.getVersion());
        return true;
      } catch (KeeperException.NoNodeException _) {
        return false;
      } catch (KeeperException.BadVersionException _) {
        // A concurrent heartbeat changed the version, so read again.
      }
    }
  }

  private void recordWrite(Stat stat) {
    lastVersion = stat.getVersion();
    clock.synchronizeWith(stat);
  }
}
