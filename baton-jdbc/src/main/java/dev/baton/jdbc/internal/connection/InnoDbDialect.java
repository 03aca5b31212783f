package dev.baton.jdbc.internal.connection;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The syntax and session variables that MySQL and MariaDB share. */
abstract sealed class InnoDbDialect implements Dialect permits MariaDbDialect, MySqlDialect {
  static final String SCHEMA_RESOURCE = "dev/baton/jdbc/schema-mysql.sql";

  private final Map<String, Long> sessionVariables;

  /**
   * Sets {@code idleTimeoutVariable} to {@code idleTimeout}, which ends the transaction of a client
   * that is paused while it has rows locked.
   */
  InnoDbDialect(ServerTimeouts timeouts, String idleTimeoutVariable, Duration idleTimeout) {
    long networkTimeoutSeconds = roundUpToSeconds(timeouts.settings().replyTimeout());
    sessionVariables =
        Map.of(
            idleTimeoutVariable,
            roundUpToSeconds(idleTimeout),
            "innodb_lock_wait_timeout",
            Math.max(1, timeouts.getLockWaitTimeout().toSeconds()),
            "net_read_timeout",
            networkTimeoutSeconds,
            "net_write_timeout",
            networkTimeoutSeconds);
  }

  @Override
  public final String getSchemaResource() {
    return SCHEMA_RESOURCE;
  }

  @Override
  public final String getNowExpression() {
    return "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))";
  }

  /** The mask removes the server id, which could make the value exceed a signed BIGINT. */
  @Override
  public final String getSequenceExpression() {
    return "(UUID_SHORT() & 72057594037927935)";
  }

  @Override
  public final String getIdentityColumns() {
    return getServerIdExpression() + ", " + getSequenceExpression() + ", CONCAT(@@read_only)";
  }

  /** Returns an expression that differs between a primary and each of its replicas. */
  abstract String getServerIdExpression();

  @Override
  public final String getTableCountQuery() {
    return "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?";
  }

  @Override
  public final String formatLockOnConflict(String table, String keyColumns, String column) {
    return " ON DUPLICATE KEY UPDATE " + column + " = " + table + "." + column;
  }

  @Override
  public final String formatUpdateOnConflict(String keyColumns, List<String> columns) {
    return columns.stream()
        .map(column -> column + " = VALUES(" + column + ")")
        .collect(joining(", ", " ON DUPLICATE KEY UPDATE ", ""));
  }

  /** Without the index hint, InnoDB scans a small table and waits for locks on unrelated rows. */
  @Override
  public final String formatDeleteByKey(String table) {
    return "DELETE " + table + " FROM " + table + " FORCE INDEX (PRIMARY)";
  }

  @Override
  public final String formatOptimisticDelete(String table, String condition) {
    return formatDeleteByKey(table) + " WHERE " + condition;
  }

  @Override
  public final Map<String, Long> getSessionVariables() {
    return sessionVariables;
  }

  @Override
  public final List<String> getTransactionSetup() {
    return List.of();
  }

  private static long roundUpToSeconds(Duration duration) {
    return Math.ceilDiv(duration.toMillis(), 1000);
  }
}
