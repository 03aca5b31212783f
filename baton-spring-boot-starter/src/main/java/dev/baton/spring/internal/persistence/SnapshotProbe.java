package dev.baton.spring.internal.persistence;

import com.mysql.cj.jdbc.JdbcConnection;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.util.constants.ServerStatus;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/**
 * Finds out whether a connection's transaction can have a read snapshot. The drivers know from the
 * server's last response whether the transaction has run a statement, so the probe starts none.
 */
final class SnapshotProbe {
  /** A JPA transaction exposes its connection both through its session and to JDBC code. */
  private final Set<Connection> probedConnections =
      Collections.newSetFromMap(new IdentityHashMap<>(2));

  /**
   * Describes the snapshot. Returns null if the next statement sees every earlier commit, or if
   * this instance has already probed {@code connection}.
   */
  @Nullable String findSnapshot(Connection connection) throws SQLException {
    if (!probedConnections.add(connection) || connection.getAutoCommit()) {
      return null;
    }
    if (OptionalLibraries.POSTGRESQL_DRIVER && connection.isWrapperFor(BaseConnection.class)) {
      return connection.unwrap(BaseConnection.class).getTransactionState() == TransactionState.OPEN
          ? describeStarted(connection.getTransactionIsolation())
          : null;
    }
    if (OptionalLibraries.MARIADB_DRIVER
        && connection.isWrapperFor(org.mariadb.jdbc.Connection.class)) {
      int status =
          connection.unwrap(org.mariadb.jdbc.Connection.class).getContext().getServerStatus();
      return (status & ServerStatus.IN_TRANSACTION) != 0 ? describeStartedInnoDb(connection) : null;
    }
    if (OptionalLibraries.MYSQL_DRIVER && connection.isWrapperFor(JdbcConnection.class)) {
      return connection
              .unwrap(JdbcConnection.class)
              .getSession()
              .getServerSession()
              .inTransactionOnServer()
          ? describeStartedInnoDb(connection)
          : null;
    }
    return connection.getTransactionIsolation() > Connection.TRANSACTION_READ_COMMITTED
        ? "the current transaction runs above READ COMMITTED, and %s does not report whether it has run a statement"
            .formatted(connection.getMetaData().getDriverName())
        : null;
  }

  /** At SERIALIZABLE, InnoDB locks the rows that it reads, and reads their latest versions. */
  private static @Nullable String describeStartedInnoDb(Connection connection) throws SQLException {
    int isolation = connection.getTransactionIsolation();
    return isolation == Connection.TRANSACTION_SERIALIZABLE ? null : describeStarted(isolation);
  }

  private static @Nullable String describeStarted(int isolation) {
    return isolation > Connection.TRANSACTION_READ_COMMITTED
        ? "the current transaction has already run a statement at "
            + (isolation == Connection.TRANSACTION_SERIALIZABLE
                ? "SERIALIZABLE"
                : "REPEATABLE READ")
        : null;
  }
}
