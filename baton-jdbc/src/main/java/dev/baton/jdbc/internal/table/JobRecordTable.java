package dev.baton.jdbc.internal.table;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.baton.jdbc.internal.connection.Dialect;
import dev.baton.jdbc.internal.connection.SqlExecutor;
import dev.baton.jdbc.internal.connection.TransactionRunner;
import dev.baton.spi.VersionedRecord;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.IntSupplier;

/** The table {@code baton_jobs}. */
public final class JobRecordTable {
  private static final String INSERT =
      "INSERT INTO baton_jobs (job_key, version, written_at, expires_at) VALUES (?, ?, 0, ?)";

  private final TransactionRunner transactions;
  private final SqlExecutor sql;
  private final Dialect dialect;
  private final KeyCodec keys;

  JobRecordTable(TransactionRunner transactions, KeyCodec keys) {
    this.transactions = transactions;
    this.sql = transactions.getExecutor();
    this.dialect = transactions.getDialect();
    this.keys = keys;
  }

  public void writeMarker(long epochId) throws SQLException {
    sql.deferUpdate(
        INSERT + dialect.formatUpdateOnConflict("job_key", List.of("version")),
        List.of(keys.encodeScope(), epochId, Long.MAX_VALUE));
  }

  /** Returns a list with the record, unless it is missing or has expired. */
  public List<VersionedRecord> deferReadRecord(String name) throws SQLException {
    return sql.deferQuery(
        "SELECT version, content, %1$s - written_at FROM baton_jobs WHERE job_key = ? AND expires_at > %1$s"
            .formatted(dialect.getNowExpression()),
        List.of(keys.encodeName(name)),
        JobRecordTable::mapRecord);
  }

  /**
   * Writes {@code record} as of its age ago, and returns the update count. That is 0 if an
   * unexpired record has a version above {@code maxStoredVersion}.
   */
  public IntSupplier deferWriteRecord(
      String name, VersionedRecord record, Duration retention, long maxStoredVersion)
      throws SQLException {
    byte[] key = keys.encodeName(name);
    sql.deferUpdate(
        INSERT + dialect.formatLockOnConflict("baton_jobs", "job_key", "version"),
        List.of(key, 0L, 0L));
    return sql.deferCountedUpdate(
        ("UPDATE baton_jobs SET version = ?, content = ?, written_at = %1$s - ?, expires_at = %1$s + ?"
                + " WHERE job_key = ? AND (version <= ? OR expires_at <= %1$s)")
            .formatted(dialect.getNowExpression()),
        List.of(
            record.version(),
            record.text(),
            MICROSECONDS.convert(record.age()),
            MICROSECONDS.convert(retention.minus(record.age())),
            key,
            maxStoredVersion));
  }

  /**
   * Deletes up to 500 records, in its own transactions. It selects them first: a DELETE locks each
   * row that it scans.
   */
  public void deleteExpiredRecords() throws SQLException {
    String isExpired = "expires_at <= " + dialect.getNowExpression();
    String query = "SELECT job_key FROM baton_jobs WHERE " + isExpired + " LIMIT 500";
    List<byte[]> expiredKeys =
        transactions.runRead(() -> sql.deferQuery(query, List.of(), row -> row.getBytes(1)));
    if (!expiredKeys.isEmpty()) {
      String delete =
          "%s WHERE %s AND job_key%s"
              .formatted(
                  dialect.formatDeleteByKey("baton_jobs"),
                  isExpired,
                  SqlExecutor.formatInList(expiredKeys.size()));
      transactions.runVoidWrite(() -> sql.deferUpdate(delete, expiredKeys));
    }
  }

  /** With MariaDB's mode EMPTY_STRING_IS_NULL, an empty text is stored as null. */
  private static VersionedRecord mapRecord(ResultSet row) throws SQLException {
    Duration age = Duration.of(Math.max(0, row.getLong(3)), ChronoUnit.MICROS);
    return new VersionedRecord(row.getLong(1), requireNonNullElse(row.getString(2), ""), age);
  }
}
