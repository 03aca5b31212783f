package dev.baton.zookeeper.internal;

import static java.util.Objects.requireNonNull;

import dev.baton.Holder;
import dev.baton.spi.LockStore;
import dev.baton.spi.VersionedRecord;
import dev.baton.spi.rounds.Backend;
import dev.baton.spi.rounds.Link;
import dev.baton.zookeeper.internal.client.ManagedZooKeeper;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import org.apache.zookeeper.KeeperException;

/** Implements the calls of a {@link Link} on one ZooKeeper client. */
final class ZkLink implements Link {
  private static final String EXPIRED_REASON = "ZooKeeper had already ended its session";
  private static final int HEARTBEATS_PER_RECORD_SWEEP = 10;

  private interface SessionAction {
    void run(ZkSession session) throws KeeperException, InterruptedException;
  }

  private final NodeLayout layout;
  private final SessionNodes sessionNodes;
  private final ZkJobRecords jobRecords;
  private final Map<String, ZkSession> sessions;
  private final Lock callLock;
  private final Backend.Host host;
  private final ServerClock clock;
  private int heartbeatCount;

  ZkLink(
      NodeLayout layout,
      Map<String, ZkSession> sessions,
      Lock callLock,
      Backend.Host host,
      SessionTimeoutPolicy timeoutPolicy,
      ServerClock clock) {
    this.layout = layout;
    this.sessionNodes = new SessionNodes(layout, timeoutPolicy, clock);
    this.jobRecords = new ZkJobRecords(layout);
    this.sessions = sessions;
    this.callLock = callLock;
    this.host = host;
    this.clock = clock;
  }

  @Override
  public Duration join(String sessionId) throws KeeperException, InterruptedException {
    sessions.put(sessionId, new ZkSession(sessionId, layout, host::pollSoon));
    return sessionNodes.createNode(sessionId);
  }

  @Override
  public void renew(String sessionId, EventListener listener)
      throws KeeperException, InterruptedException {
    runInSession(sessionId, listener, _ -> sessionNodes.sendHeartbeat(sessionId, listener));
  }

  @Override
  public void apply(String sessionId, List<Change> changes, EventListener listener)
      throws KeeperException, InterruptedException {
    runInSession(sessionId, listener, session -> session.applyChanges(changes, listener));
  }

  @Override
  public void poll(String sessionId, EventListener listener)
      throws KeeperException, InterruptedException {
    runInSession(sessionId, listener, session -> session.pollChangedLocks(listener));
  }

  @Override
  public boolean runMaintenance(String sessionId, EventListener listener)
      throws KeeperException, InterruptedException {
    runInSession(sessionId, listener, ZkSession::recordWaits);
    if (++heartbeatCount % HEARTBEATS_PER_RECORD_SWEEP == 0) {
      jobRecords.deleteExpiredPage(clock.getTimeMillis());
    }
    return false;
  }

  @Override
  public void removeSession(String sessionId) throws KeeperException, InterruptedException {
    callLock.lockInterruptibly();
    try {
      ZkSession session = sessions.get(sessionId);
      if (session != null) {
        session.removeNodes(layout.getClient());
        sessions.remove(sessionId);
      }
    } finally {
      callLock.unlock();
    }
  }

  @Override
  public Map<String, List<Holder>> inspect(Set<String> names)
      throws KeeperException, InterruptedException {
    return openInspector().readHolders(names);
  }

  @Override
  public LockStore.Page list(String prefix, String cursor)
      throws KeeperException, InterruptedException {
    return openInspector().listLocks(prefix, cursor);
  }

  @Override
  public boolean revoke(String name, long token) throws KeeperException, InterruptedException {
    RequestNodeName holder = openInspector().findHolder(name, token).orElse(null);
    return holder != null && sessionNodes.revokeGrant(holder);
  }

  @Override
  public Optional<VersionedRecord> readRecord(String name)
      throws KeeperException, InterruptedException {
    return jobRecords.readRecord(name);
  }

  @Override
  public boolean writeRecord(String name, long version, String text, Duration retention)
      throws KeeperException, InterruptedException {
    return jobRecords.writeRecord(name, version, text, retention, clock.getTimeMillis());
  }

  @Override
  public void abort() {
    ManagedZooKeeper.replaceConnection(layout.zk());
  }

  @Override
  public void close() {}

  private void runInSession(String sessionId, EventListener listener, SessionAction action)
      throws KeeperException, InterruptedException {
    callLock.lockInterruptibly();
    try {
      ZkSession session = requireNonNull(sessions.get(sessionId));
      if (session.belongsTo(layout.zk())) {
        action.run(session);
      } else {
        listener.sessionEnded(EXPIRED_REASON);
      }
    } catch (KeeperException.SessionExpiredException | KeeperException.NoNodeException e) {
      listener.sessionEnded(EXPIRED_REASON);
      throw e;
    } finally {
      callLock.unlock();
    }
  }

  private LockInspector openInspector() throws KeeperException, InterruptedException {
    return LockInspector.openAfterSync(layout, clock.getTimeMillis());
  }
}
