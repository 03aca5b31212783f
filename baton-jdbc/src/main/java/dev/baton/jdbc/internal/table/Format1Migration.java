package dev.baton.jdbc.internal.table;

import dev.baton.internal.support.AsyncLogger;
import dev.baton.jdbc.internal.connection.Dialect;
import dev.baton.jdbc.internal.connection.SqlExecutor;
import dev.baton.jdbc.internal.connection.TransactionRunner;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves one namespace out of the tables of format 1, which other namespaces may still use. The data
 * moves without DDL, atomically with the transactions that start and end the grace period.
 */
public final class Format1Migration {
  private static final Logger log = LoggerFactory.getLogger(Format1Migration.class);

  /** What the next epoch must respect. */
  public record OldSessions(Duration longestLease, long highestToken) {
    public static final OldSessions NONE = new OldSessions(Duration.ZERO, 0);
  }

  private final TransactionRunner transactions;
  private final SqlExecutor sql;
  private final Dialect dialect;
  private final String namespace;
  private final List<byte[]> keyRange;

  public Format1Migration(Tables tables) {
    this.transactions = tables.transactions();
    this.sql = tables.getExecutor();
    this.dialect = tables.transactions().getDialect();
    this.namespace = tables.namespace();
    this.keyRange = new KeyCodec(namespace).encodeRange();
  }

  /** Evicts the old sessions, which waits for their open transactions, and copies the records. */
  public OldSessions begin() throws SQLException {
    copyRecords();
    if (!tableExists("baton_sessions")) {
      return OldSessions.NONE;
    }
    sql.deferUpdate(
        "UPDATE baton_sessions SET deadline = 0 WHERE namespace = ?", List.of(namespace));
    return sql.query(
            "SELECT MAX(lease), MAX(token) FROM baton_sessions WHERE namespace = ?",
            List.of(namespace),
            row -> new OldSessions(Duration.of(row.getLong(1), ChronoUnit.MICROS), row.getLong(2)))
        .getFirst();
  }

  /**
   * Refuses old sessions with a constraint, in a transaction of its own. The format in the
   * namespace's row refuses them only until that table is emptied, and they would then grant locks
   * without a grace period. Logs the statement if the user cannot run it.
   */
  public void forbidOldSessions() {
    // DDL has no parameters. A namespace has only ASCII letters, digits and the characters _.:-
    String statement =
        "ALTER TABLE baton_sessions ADD CONSTRAINT baton_upgraded_%08x CHECK (namespace <> '%s' OR deadline = 0)"
            .formatted(namespace.hashCode(), namespace);
    try {
      transactions.runVoidWrite(() -> {
        if (tableExists("baton_sessions")) {
          sql.deferUpdate(statement, List.of());
        }
      });
    } catch (SQLException e) {
      AsyncLogger.submit(() ->
          log.warn(
              "Baton could not add a constraint (SQLSTATE {}). Until all old clients have stopped, do not empty baton_namespaces, or else run: {}",
              e.getSQLState(),
              statement));
    }
  }

  /**
   * Copies the records again, and deletes the old rows. Until their leases have expired, old
   * holders can still read and write records.
   */
  public void complete() throws SQLException {
    dialect.requireDurableCommit(sql);
    if (copyRecords()) {
      sql.deferUpdate("DELETE FROM baton_notes WHERE note_key >= ? AND note_key < ?", keyRange);
    }
    if (tableExists("baton_locks")) {
      sql.deferUpdate("DELETE FROM baton_locks WHERE lock_key >= ? AND lock_key < ?", keyRange);
    }
    if (!tableExists("baton_sessions")) {
      return;
    }
    if (tableExists("baton_news")) {
      sql.deferUpdate(
          "DELETE FROM baton_news WHERE session_id IN (SELECT id FROM baton_sessions WHERE namespace = ?)",
          List.of(namespace));
    }
    sql.deferUpdate("DELETE FROM baton_sessions WHERE namespace = ?", List.of(namespace));
  }

  /** Returns false if the old table is missing. */
  private boolean copyRecords() throws SQLException {
    if (!tableExists("baton_notes")) {
      return false;
    }
    sql.deferUpdate(
        "DELETE FROM baton_jobs WHERE job_key >= ? AND job_key < ? AND EXISTS"
            + " (SELECT 1 FROM baton_notes n WHERE note_key = job_key AND (n.version > baton_jobs.version"
            + " OR (n.version = baton_jobs.version AND n.written > baton_jobs.written_at)))",
        keyRange);
    sql.deferUpdate(
        "INSERT INTO baton_jobs (job_key, version, content, written_at, expires_at)"
            + " SELECT note_key, version, note, written, expires FROM baton_notes"
            + " WHERE note_key >= ? AND note_key < ?"
            + dialect.formatLockOnConflict("baton_jobs", "job_key", "written_at"),
        keyRange);
    return true;
  }

  private boolean tableExists(String table) throws SQLException {
    return sql.query(dialect.getTableCountQuery(), List.of(table), row -> row.getInt(1) > 0)
        .getFirst();
  }
}
