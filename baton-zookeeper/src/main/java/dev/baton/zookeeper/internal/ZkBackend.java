package dev.baton.zookeeper.internal;

import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.DaemonThreads;
import dev.baton.internal.support.Uninterruptibles;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.rounds.Backend;
import dev.baton.spi.rounds.Link;
import dev.baton.zookeeper.internal.client.ManagedZooKeeper;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.api.CuratorEventType;
import org.apache.curator.framework.api.CuratorListener;
import org.apache.curator.framework.imps.CuratorFrameworkState;
import org.apache.zookeeper.KeeperException;
import org.jspecify.annotations.Nullable;

/** Owns what outlives a single {@link ZkLink}: the Curator client and the state of each session. */
final class ZkBackend implements Backend {
  private static final int RETRY_PAUSE_MILLIS = 10;

  private final StoreSettings settings;
  private final CuratorFramework curator;
  private final boolean ownsCurator;
  private final Host host;
  private final SessionTimeoutPolicy timeoutPolicy;
  private final ServerClock clock = new ServerClock();
  private final CuratorListener closeListener;
  private final Map<String, ZkSession> sessions = new ConcurrentHashMap<>();

  /** Prevents a timed-out worker thread from running concurrently with its replacement. */
  private final ReentrantLock callLock = new ReentrantLock();

  ZkBackend(StoreSettings settings, CuratorFramework curator, boolean ownsCurator, Host host) {
    this.settings = settings;
    this.curator = curator;
    this.ownsCurator = ownsCurator;
    this.host = host;
    this.timeoutPolicy = new SessionTimeoutPolicy(settings, ownsCurator);
    // Curator sends CLOSING before it closes the session, which releases all its locks.
    this.closeListener =
        (_, event) -> {
          if (event.getType() == CuratorEventType.CLOSING) {
            host.endSession("its CuratorFramework was closed");
          }
        };
    curator.getCuratorListenable().addListener(closeListener);
  }

  @Override
  public Link connect(Duration timeout) throws Exception {
    while (curator.getState() == CuratorFrameworkState.STARTED) {
      if (!curator.blockUntilConnected((int) timeout.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new KeeperException.ConnectionLossException();
      }
      try {
        NodeLayout layout = NodeLayout.open(curator, settings.namespace());
        return new ZkLink(layout, sessions, callLock, host, timeoutPolicy, clock);
      } catch (KeeperException.ConnectionLossException
          | KeeperException.SessionExpiredException _) {
        // Curator has not yet processed the event that ended the previous link.
        Thread.sleep(RETRY_PAUSE_MILLIS);
      } catch (InterruptedException timedOut) {
        ManagedZooKeeper.replaceConnection(curator.getZookeeperClient().getZooKeeper());
        throw timedOut;
      }
    }
    throw new IllegalStateException("its CuratorFramework has been closed");
  }

  /** A follower reports a session's activity to the leader only at the next ping. */
  @Override
  public boolean countsHeartbeatsLate() {
    return true;
  }

  @Override
  public StoreUnavailableException translateFailure(Throwable failure) {
    String description;
    if (failure instanceof KeeperException.NoAuthException
        || failure instanceof KeeperException.AuthFailedException) {
      description =
          "denies this client access to Baton's znodes. Check the user and password, and the ACLs.";
    } else if (failure instanceof SocketTimeoutException
        || failure instanceof KeeperException.ConnectionLossException) {
      description =
          "does not answer. Check that a majority of its servers is running, and the network to them.";
    } else {
      description = "failed a call: " + failure.getMessage();
    }
    String servers = curator.getZookeeperClient().getCurrentConnectionString();
    return new StoreUnavailableException(
        "ZooKeeper at " + servers + " " + description, settings.heartbeat(), failure);
  }

  @Override
  public void close(@Nullable String orphanedSessionId) {
    curator.getCuratorListenable().removeListener(closeListener);
    Duration delay = orphanedSessionId == null ? Duration.ZERO : settings.lease();
    CompletableFuture<?> removal =
        CompletableFuture.runAsync(
            this::removeNodes,
            CompletableFuture.delayedExecutor(
                delay.toNanos(),
                TimeUnit.NANOSECONDS,
                task -> DaemonThreads.newThread("close", task).start()));
    if (orphanedSessionId == null) {
      Uninterruptibles.awaitCompletion(removal, settings.replyTimeout());
    }
  }

  private void removeNodes() {
    if (ownsCurator) {
      curator.close();
      return;
    }
    // The application's ZooKeeper session stays open, so ephemeral znodes would never expire.
    while (!sessions.isEmpty() && curator.getState() == CuratorFrameworkState.STARTED) {
      try {
        Link link = connect(settings.lease());
        for (String sessionId : sessions.keySet()) {
          link.removeSession(sessionId);
        }
      } catch (KeeperException.ConnectionLossException
          | KeeperException.SessionExpiredException _) {
        // Retry when Curator has reconnected.
      } catch (Exception e) {
        throw new IllegalStateException("Could not remove Baton's znodes from ZooKeeper", e);
      }
    }
  }
}
