package dev.baton.jdbc.internal.connection;

import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** Sets its timeouts in each transaction, because PgBouncer keeps no session state. */
final class PostgresDialect implements Dialect {
  static final String SCHEMA_RESOURCE = "dev/baton/jdbc/schema-postgresql.sql";

  private static final long MIN_IDLE_TIMEOUT_MILLIS = 500;

  private final List<String> transactionSetup;
  private final String contentionTimeoutSetting;

  PostgresDialect(ServerTimeouts timeouts) {
    // Ends the transaction of a client that is paused while it has rows locked.
    long idleTimeoutMillis =
        Math.max(timeouts.settings().heartbeat().toMillis(), MIN_IDLE_TIMEOUT_MILLIS);
    transactionSetup =
        List.of(
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
            ("SELECT set_config('idle_in_transaction_session_timeout', '%d', true),"
                    + " set_config('lock_timeout', '%d', true),"
                    + " set_config('statement_timeout', '%d', true)")
                .formatted(
                    idleTimeoutMillis,
                    timeouts.getLockWaitTimeout().toMillis(),
                    timeouts.getStatementTimeout().toMillis()));
    contentionTimeoutSetting =
        "SET LOCAL statement_timeout = " + timeouts.getContentionTimeout().toMillis();
  }

  @Override
  public String getSchemaResource() {
    return SCHEMA_RESOURCE;
  }

  @Override
  public String getNowExpression() {
    return "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)";
  }

  /** The start time misses a crash recovery, but that empties the unlogged tables. */
  @Override
  public String getIdentityColumns() {
    return "CAST(EXTRACT(EPOCH FROM pg_postmaster_start_time()) AS TEXT), 0, current_setting('transaction_read_only')";
  }

  @Override
  public String getSequenceExpression() {
    return "txid_current()";
  }

  @Override
  public String getTableCountQuery() {
    return "SELECT COUNT(to_regclass(?))";
  }

  @Override
  public String formatLockOnConflict(String table, String keyColumns, String column) {
    return formatOnConflict(keyColumns, List.of(column), table);
  }

  @Override
  public String formatUpdateOnConflict(String keyColumns, List<String> columns) {
    return formatOnConflict(keyColumns, columns, "EXCLUDED");
  }

  @Override
  public String formatDeleteByKey(String table) {
    return "DELETE FROM " + table;
  }

  /**
   * Skips locked rows, because PostgreSQL locks the rows of a DELETE in no defined order and takes
   * 1 s to detect a deadlock.
   */
  @Override
  public String formatOptimisticDelete(String table, String condition) {
    return formatDeleteByKey(table)
        + (" WHERE ctid = ANY (ARRAY(SELECT ctid FROM " + table)
        + (" WHERE " + condition + " FOR UPDATE SKIP LOCKED))");
  }

  /** The timeout also applies to each later statement of the transaction. */
  @Override
  public void applyContentionTimeout(SqlExecutor sql) throws SQLException {
    sql.deferUpdate(contentionTimeoutSetting, List.of());
  }

  /** Keeps every other level, because each waits for the local disk. */
  @Override
  public void requireDurableCommit(SqlExecutor sql) throws SQLException {
    sql.deferUpdate(
        "SELECT set_config('synchronous_commit', 'local', true) WHERE current_setting('synchronous_commit') = 'off'",
        List.of());
  }

  @Override
  public void prepareSchemaChange(SqlExecutor sql) throws SQLException {
    sql.deferUpdate(transactionSetup.getFirst(), List.of());
    PostgresSchemaSelector.selectSchema(sql);
  }

  @Override
  public boolean supportsReturning() {
    return true;
  }

  @Override
  public SqlExecutor createExecutor(Connection connection) {
    return new SqlExecutor(connection, SqlExecutor.Pipelining.STATEMENT_LIST);
  }

  @Override
  public Map<String, Long> getSessionVariables() {
    return Map.of();
  }

  @Override
  public List<String> getTransactionSetup() {
    return transactionSetup;
  }

  private static String formatOnConflict(
      String keyColumns, List<String> columns, String sourceRow) {
    return columns.stream()
        .map(column -> column + " = " + sourceRow + "." + column)
        .collect(joining(", ", " ON CONFLICT (" + keyColumns + ") DO UPDATE SET ", ""));
  }
}
