package dev.baton.zookeeper.internal.client;

import dev.baton.spi.StoreSettings;
import java.io.IOException;
import java.time.Duration;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;

/**
 * A client that Baton created from a URL, and whose connection it may therefore replace. Only the
 * internal {@link #getTestable} can close a connection without ending the session.
 */
public final class ManagedZooKeeper extends ZooKeeper {
  /** A bucket is listed in one response, whose size only the client limits. */
  private static final int MAX_RESPONSE_BYTES = 16 << 20;

  private final FastReconnectHostProvider hosts;
  private final Duration minConnectionAge;

  private ManagedZooKeeper(
      String connectString,
      int sessionTimeoutMillis,
      Watcher watcher,
      FastReconnectHostProvider hosts,
      Duration minConnectionAge)
      throws IOException {
    super(connectString, sessionTimeoutMillis, watcher, false, hosts, createConfig());
    this.hosts = hosts;
    this.minConnectionAge = minConnectionAge;
  }

  public static ManagedZooKeeper open(
      String connectString, int sessionTimeoutMillis, Watcher watcher, StoreSettings settings)
      throws IOException {
    FastReconnectHostProvider hosts =
        new FastReconnectHostProvider(connectString, settings.heartbeat().dividedBy(2));
    return new ManagedZooKeeper(
        connectString, sessionTimeoutMillis, watcher, hosts, settings.replyTimeout().dividedBy(2));
  }

  /**
   * Closes the connection after a failed call, because the client itself waits two thirds of the
   * session timeout for an unresponsive server. Does nothing for an application's client, or for a
   * connection newer than {@code replyTimeout / 2}, which has already replaced the faulty one.
   */
  public static void replaceConnection(ZooKeeper zk) {
    if (zk instanceof ManagedZooKeeper managed
        && managed.getState().isConnected()
        && managed.hosts.getConnectionAge().compareTo(managed.minConnectionAge) > 0) {
      try {
        managed.getTestable().closeSocket();
      } catch (IOException _) {
        // The client is already reconnecting.
      }
      // The client detects the closed socket only when it sends a request.
      managed.exists("/", false, (_, _, _, _) -> {}, null);
    }
  }

  private static ZKClientConfig createConfig() {
    ZKClientConfig config = new ZKClientConfig();
    int maxBytes = Math.max(AsyncZooKeeper.getMaxResponseBytes(config), MAX_RESPONSE_BYTES);
    config.setProperty(ZKClientConfig.JUTE_MAXBUFFER, Integer.toString(maxBytes));
    return config;
  }
}
