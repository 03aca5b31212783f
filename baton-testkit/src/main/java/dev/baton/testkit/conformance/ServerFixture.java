package dev.baton.testkit.conformance;

import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.ProxiedConnection;
import java.util.List;

/** A store that runs as one process or several, on loopback ports. */
public interface ServerFixture extends StoreFixture, AutoCloseable {
  /** Every port that a client may connect to. */
  List<Integer> ports();

  /** Returns a URL whose connections all go through {@code proxy}, addressed as {@code host}. */
  String getProxiedUrl(String host, FaultProxy proxy);

  /** Returns a URL with {@code password}, and makes the server reject that password. */
  String createUnauthorizedUrl(String password);

  /** Returns the number of keys, fields, rows or nodes in all namespaces. */
  long countStoredEntries();

  /** Returns whether a waiter is notified of its grant on {@code connection}. */
  boolean isGrantNotificationConnection(ProxiedConnection connection);

  /** Returns the number of grant notification connections per client. */
  default int getNotificationConnectionCount() {
    return 1;
  }

  /** Returns whether {@code connection} is used only for topology discovery. */
  default boolean isDiscoveryConnection(ProxiedConnection connection) {
    return false;
  }

  /** Returns whether the proxy is delaying the request for {@code name} on {@code connection}. */
  default boolean hasUndeliveredRequest(ProxiedConnection connection, String name) {
    return connection.getUndeliveredRequests().contains(name);
  }

  /** Kills every server that stores locks. The next three methods also apply to all of them. */
  void kill();

  void restart();

  void suspend();

  void resume();

  @Override
  void close();
}
