package dev.baton.jdbc.internal.table;

import static dev.baton.jdbc.internal.connection.SqlExecutor.formatInList;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.baton.jdbc.internal.connection.Dialect;
import dev.baton.jdbc.internal.connection.ServerIdentity;
import dev.baton.jdbc.internal.connection.SqlExecutor;
import dev.baton.jdbc.internal.connection.TransactionRunner;
import dev.baton.spi.session.Batch;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.IntSupplier;

/**
 * The table {@code baton_owners}. The highest token of an epoch is in the row of the owner that
 * issued it, or in the marker row once that owner is deleted. An index finds it.
 */
public final class OwnerTable {
  /** After this time without progress, other clients continue the sweep of an evicted owner. */
  private static final long SWEEP_TIMEOUT_MICROS = 1_000_000;

  private static final String IS_NEXT_BATCH =
      " WHERE owner_id = ? AND batch_number BETWEEN ? AND ? AND NOT is_evicted";

  /** The table whose marker row a {@link Header} reads. */
  public enum Marker {
    REQUESTS("SELECT owner_id FROM baton_requests WHERE lock_key = ? AND queue_position = 0"),
    JOBS("SELECT version FROM baton_jobs WHERE job_key = ?");

    private final String query;

    Marker(String query) {
      this.query = query;
    }
  }

  /**
   * What a call reads to verify its epoch and session.
   *
   * @param markerEpochId 0 if the marker row is missing
   * @param highestToken 0 if the epoch has no rows in this table
   * @param batchNumber 0 if the owner is missing, and -1 if it is evicted
   */
  public record Header(
      ServerIdentity server,
      long nowMicros,
      long markerEpochId,
      long highestToken,
      long batchNumber) {}

  private final SqlExecutor sql;
  private final Dialect dialect;
  private final String namespace;
  private final byte[] markerKey;
  private final String headerColumns;

  OwnerTable(TransactionRunner transactions, String namespace) {
    this.sql = transactions.getExecutor();
    this.dialect = transactions.getDialect();
    this.namespace = namespace;
    this.markerKey = new KeyCodec(namespace).encodeScope();
    this.headerColumns = dialect.getIdentityColumns() + ", " + dialect.getNowExpression();
  }

  /**
   * Returns a list with one header.
   *
   * @param locksOwner whether to lock the owner's row, which orders its batches and its eviction
   */
  public List<Header> deferReadHeader(Marker marker, long epochId, long ownerId, boolean locksOwner)
      throws SQLException {
    return sql.deferQuery(
        ("SELECT " + headerColumns + ", (" + marker.query + ")")
            + ", (SELECT MAX(highest_token) FROM baton_owners WHERE epoch_id = ?)"
            + ", (SELECT CASE WHEN is_evicted THEN -1 ELSE batch_number END FROM baton_owners"
            + (" WHERE owner_id = ?" + (locksOwner ? " FOR UPDATE)" : ")")),
        List.of(markerKey, epochId, ownerId),
        row ->
            new Header(
                ServerIdentity.mapRow(row),
                row.getLong(4),
                row.getLong(5),
                row.getLong(6),
                row.getLong(7)));
  }

  public void insertMarker(long epochId, long highestToken) throws SQLException {
    insertOwner(epochId, epochId, "marker", "marker", Duration.ZERO, Duration.ZERO);
    raiseToken(epochId, highestToken);
  }

  public void insertOwner(
      long ownerId, long epochId, String sessionId, String process, Duration lease, Duration grace)
      throws SQLException {
    sql.deferUpdate(
        "INSERT INTO baton_owners (owner_id, namespace, epoch_id, session_id, process, lease, grace,"
            + " deadline, renewal_sequence, client_clock_millis, batch_number, highest_token,"
            + " is_admitted, is_evicted) VALUES (?, ?, ?, ?, ?, ?, ?, 0, 0, 0, 0, 0, FALSE, FALSE)",
        List.of(
            ownerId,
            namespace,
            epochId,
            sessionId,
            process,
            MICROSECONDS.convert(lease),
            MICROSECONDS.convert(grace)));
  }

  /**
   * Sets the deadline to one lease from now, and stores the number of {@code batch}. It does
   * nothing unless the stored number is from {@code minNumber} to that number.
   */
  public void renewOwner(long ownerId, Batch batch, long minNumber) throws SQLException {
    sql.deferUpdate(
        ("UPDATE baton_owners SET deadline = " + dialect.getNowExpression() + " + lease")
            + (", renewal_sequence = " + dialect.getSequenceExpression())
            + (", client_clock_millis = ?, batch_number = ?" + IS_NEXT_BATCH),
        List.of(batch.wallClockMillis(), batch.number(), ownerId, minNumber, batch.number()));
  }

  /** Has the condition of {@link #renewOwner}, and returns the update count. */
  public IntSupplier deferStoreNumber(long ownerId, Batch batch) throws SQLException {
    return sql.deferCountedUpdate(
        "UPDATE baton_owners SET batch_number = ?" + IS_NEXT_BATCH,
        List.of(batch.number(), ownerId, batch.acknowledgedNumber(), batch.number()));
  }

  /** Updates a row that the transaction has locked and verified. */
  public void storeProgress(long ownerId, long batchNumber, long highestToken) throws SQLException {
    sql.deferUpdate(
        "UPDATE baton_owners SET batch_number = ?, highest_token = GREATEST(highest_token, ?) WHERE owner_id = ?",
        List.of(batchNumber, highestToken, ownerId));
  }

  public void raiseToken(long ownerId, long highestToken) throws SQLException {
    sql.deferUpdate(
        "UPDATE baton_owners SET highest_token = GREATEST(highest_token, ?) WHERE owner_id = ?",
        List.of(highestToken, ownerId));
  }

  public void admitOwners(List<Long> ownerIds) throws SQLException {
    for (long ownerId : ownerIds) {
      sql.deferUpdate(
          "UPDATE baton_owners SET is_admitted = TRUE WHERE owner_id = ?", List.of(ownerId));
    }
  }

  /** Returns false if the owner is evicted or missing, or its sequence is above the maximum. */
  public boolean evictOwner(long ownerId, long maxSequence) throws SQLException {
    return sql.update(
            "UPDATE baton_owners SET is_evicted = TRUE, lease = ?, deadline = "
                + dialect.getNowExpression()
                + " + ? WHERE owner_id = ? AND renewal_sequence <= ? AND NOT is_evicted",
            List.of(SWEEP_TIMEOUT_MICROS, SWEEP_TIMEOUT_MICROS, ownerId, maxSequence))
        > 0;
  }

  /** Records that the sweep of an evicted owner goes on, and the tokens that it has issued. */
  public void storeSweepProgress(long ownerId, long highestToken) throws SQLException {
    sql.deferUpdate(
        "UPDATE baton_owners SET highest_token = GREATEST(highest_token, ?), deadline = "
            + dialect.getNowExpression()
            + " + lease WHERE owner_id = ?",
        List.of(highestToken, ownerId));
  }

  /** The caller must first move the owners' tokens to the marker, unless their epoch has ended. */
  public void deleteOwners(List<Long> ownerIds) throws SQLException {
    sql.deferUpdate(
        dialect.formatDeleteByKey("baton_owners")
            + " WHERE owner_id"
            + formatInList(ownerIds.size()),
        ownerIds);
  }
}
