package dev.baton.jdbc.internal.connection;

import dev.baton.spi.StoreSettings;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.List;
import java.util.Map;

/** The syntax and the server-side timeouts that differ between the supported databases. */
public sealed interface Dialect permits PostgresDialect, InnoDbDialect {

  /** Identifies the server, not the driver: the MySQL and MariaDB drivers each work with both. */
  static Dialect detect(DatabaseMetaData metadata, StoreSettings settings) throws SQLException {
    String product = metadata.getDatabaseProductName();
    ServerTimeouts timeouts = new ServerTimeouts(settings);
    if (product.equals("PostgreSQL")) {
      return new PostgresDialect(timeouts);
    } else if (metadata.getDatabaseProductVersion().contains("MariaDB")) {
      return new MariaDbDialect(timeouts);
    } else if (product.equals("MySQL")) {
      return new MySqlDialect(timeouts);
    }
    throw new SQLFeatureNotSupportedException(
        "The database must be MySQL, MariaDB or PostgreSQL, but is " + product);
  }

  /** Returns the class path location of the DDL script. */
  String getSchemaResource();

  /**
   * Returns an expression for microseconds since 1970. Its value is independent of the time zone,
   * and not earlier than the start of the statement.
   */
  String getNowExpression();

  /** Returns three expressions: the fields of {@link ServerIdentity}, and the read-only setting. */
  String getIdentityColumns();

  /** Returns an expression whose value exceeds that of every transaction that has completed. */
  String getSequenceExpression();

  /** Returns a query for the number of visible tables whose name is its parameter. */
  String getTableCountQuery();

  /** Returns the suffix of an INSERT that locks an existing row and leaves it unchanged. */
  String formatLockOnConflict(String table, String keyColumns, String column);

  /** Returns the suffix of an INSERT that overwrites {@code columns} in an existing row. */
  String formatUpdateOnConflict(String keyColumns, List<String> columns);

  /** Returns the start of a DELETE, up to its WHERE, that finds rows by their primary key. */
  String formatDeleteByKey(String table);

  /**
   * Returns a DELETE for rows that the transaction has not locked. It may skip rows that other
   * transactions have locked, so the caller must check the update count.
   */
  String formatOptimisticDelete(String table, String condition);

  /** Applies {@link ServerTimeouts#getContentionTimeout} to the next round trip of {@code sql}. */
  void applyContentionTimeout(SqlExecutor sql) throws SQLException;

  /** Makes the commit of the current transaction wait for the disk, if a session can choose. */
  default void requireDurableCommit(SqlExecutor sql) throws SQLException {}

  /** Starts the transaction that runs the DDL script. */
  default void prepareSchemaChange(SqlExecutor sql) throws SQLException {}

  /** Returns whether an INSERT can have a RETURNING clause. */
  boolean supportsReturning();

  /** Returns an executor for Baton's own statements on {@code connection}. */
  SqlExecutor createExecutor(Connection connection) throws SQLException;

  /** Returns the session variables to set for as long as Baton has the connection. */
  Map<String, Long> getSessionVariables();

  /** Returns the statements that start each write transaction. */
  List<String> getTransactionSetup();
}
