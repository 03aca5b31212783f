package dev.baton.testkit;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * A SQL primary, and a standby that lacks its latest commits, as asynchronous replication leaves
 * it. On PostgreSQL, the standby is a physical one that has lost its connection. On MariaDB, it is
 * a second server with a copy of the tables.
 */
public final class SqlFailoverGroup implements AutoCloseable {
  private SqlServer primary;

  /** The standby, or the previous primary after a promotion. */
  private @Nullable SqlServer secondary;

  /** Takes ownership of {@code primary}, which must be a PostgreSQL or MariaDB. */
  public SqlFailoverGroup(SqlServer primary) {
    this.primary = primary;
  }

  public SqlServer getPrimary() {
    return primary;
  }

  /** Creates a standby that has all commits so far, and receives no later ones. */
  public void prepareStandby() {
    if (primary instanceof PostgresServer postgres) {
      closeSecondary();
      secondary = postgres.startDisconnectedStandby();
      return;
    }
    if (secondary == null) {
      secondary = MariaDbServer.start();
    }
    secondary.restore();
    SqlTables.copyTables(primary.jdbcUrl(), secondary.jdbcUrl());
  }

  /** Returns the new primary once it accepts writes. The previous one is not stopped. */
  public SqlServer promoteStandby() {
    SqlServer standby = requireNonNull(secondary, "prepareStandby() has not been called");
    if (standby instanceof PostgresServer) {
      execute(standby.jdbcUrl(), "SELECT pg_promote()");
    }
    secondary = primary;
    primary = standby;
    return standby;
  }

  /** Runs {@code statements} on a new connection to the primary. */
  public void execute(String... statements) {
    for (String statement : statements) {
      execute(primary.jdbcUrl(), statement);
    }
  }

  @Override
  public void close() {
    closeSecondary();
    primary.close();
  }

  private void closeSecondary() {
    if (secondary != null) {
      secondary.close();
    }
  }

  private static void execute(String url, String sql) {
    SqlTables.withConnection(url, connection -> SqlTables.execute(connection, sql));
  }
}
