package dev.baton.jdbc.internal.connection;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.postgresql.PGConnection;

/** The only class that refers to PostgreSQL's driver. It is loaded only for a PostgreSQL URL. */
final class PostgresDriver {
  static {
    // A named module cannot otherwise read a driver that is on the class path.
    PostgresDriver.class
        .getModule()
        .addReads(PostgresDriver.class.getClassLoader().getUnnamedModule());
  }

  private PostgresDriver() {}

  /**
   * Server-side prepared statements avoid planning, which is a third of the server's time per lock.
   * Behind a pooler such as PgBouncer, their names collide between clients. A pooler is detected by
   * the process id in its handshake, which differs from {@code pg_backend_pid()}.
   */
  static void enablePreparedStatementsUnlessPooled(Connection connection) throws SQLException {
    try {
      PGConnection driver = connection.unwrap(PGConnection.class);
      List<Integer> backendPids =
          new SqlExecutor(connection)
              .query("SELECT pg_backend_pid()", List.of(), row -> row.getInt(1));
      if (backendPids.contains(driver.getBackendPID())) {
        driver.setPrepareThreshold(2);
      }
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }
}
