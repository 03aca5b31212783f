package dev.baton.jdbc.internal.connection;

import java.sql.Connection;
import java.sql.SQLException;

/** Provides the connections of one client. Thread-safe. */
public interface ConnectionSource {

  /** A read-only query on a connection that it does not own. */
  @FunctionalInterface
  interface Probe<T> {
    T run(Connection connection) throws SQLException;
  }

  Connection connect() throws SQLException;

  /** Returns whether {@link #connect} can return a connection from before the address moved. */
  default boolean mayReuseConnections() {
    return false;
  }

  /** Runs {@code probe} on a connection that is opened after this call, and then closed. */
  default <T> T runOnNewConnection(Probe<T> probe) throws SQLException {
    try (Connection connection = connect()) {
      return probe.run(connection);
    }
  }

  /** Returns {@code failure}, or a copy without secrets. */
  default Throwable redactSecrets(Throwable failure) {
    return failure;
  }
}
