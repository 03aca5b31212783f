package dev.baton.jdbc.internal.table;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.baton.jdbc.internal.connection.Dialect;
import dev.baton.jdbc.internal.connection.ServerIdentity;
import dev.baton.jdbc.internal.connection.SqlExecutor;
import dev.baton.jdbc.internal.connection.TransactionRunner;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The tables {@code baton_namespaces} and {@code baton_epochs}. A transaction locks the namespace's
 * row before it changes the epoch or its members.
 */
public final class EpochTable {
  public static final int FORMAT = 2;

  /** The view version for which {@link #deferReadState} always returns all owners. */
  public static final long NO_VIEW = 0;

  private static final int MAX_MISSING_SESSION_COUNT = 10;

  /** {@code format} is 0 if the row was missing. */
  public record NamespaceRow(int format, long token) {}

  /** The sessions that have reported, and those that are only in a reported view. */
  public record Reports(Set<String> reportedIds, Set<String> missingIds, int admittedCount) {}

  private final SqlExecutor sql;
  private final Dialect dialect;
  private final String namespace;
  private final String stateQuery;

  EpochTable(TransactionRunner transactions, String namespace) {
    this.sql = transactions.getExecutor();
    this.dialect = transactions.getDialect();
    this.namespace = namespace;
    // One second of tolerance: the statement's time can precede that of a concurrent renewal.
    String isOverdue =
        "(o.deadline <= %1$s OR o.deadline > %1$s + o.lease + 1000000)"
            .formatted(dialect.getNowExpression());
    this.stateQuery =
        """
        SELECT n.token, n.format, (SELECT version FROM baton_jobs WHERE job_key = ?), e.epoch_id, \
        e.generation, e.server_id, e.server_counter, %s - e.started_at, e.client_clock_millis, \
        e.view_version, e.in_grace, e.min_grace, SUBSTRING(e.missing_sessions, 1, 410), \
        o.owner_id, o.epoch_id, o.session_id, o.process, o.lease, o.grace, %2$s, \
        o.renewal_sequence, o.client_clock_millis, o.highest_token, o.is_admitted, o.is_evicted \
        FROM baton_namespaces n JOIN baton_epochs e ON e.namespace = n.namespace \
        LEFT JOIN baton_owners o ON o.namespace = e.namespace \
        AND (e.view_version <> ? OR o.owner_id = ? OR o.is_evicted OR %2$s) WHERE n.namespace = ?\
        """
            .formatted(dialect.getNowExpression(), isOverdue);
  }

  /** Locks the namespace's row, and returns a list with its content. */
  public List<NamespaceRow> deferLockNamespace() throws SQLException {
    sql.deferUpdate(
        "INSERT INTO baton_namespaces (namespace, format, token) VALUES (?, 0, 0)"
            + dialect.formatLockOnConflict("baton_namespaces", "namespace", "token"),
        List.of(namespace));
    return sql.deferQuery(
        "SELECT format, token FROM baton_namespaces WHERE namespace = ?",
        List.of(namespace),
        row -> new NamespaceRow(row.getInt(1), row.getLong(2)));
  }

  /**
   * Raises a token limit below {@code minLimit} to {@code newLimit}, and returns a list with the
   * limit. It commits durably, so that the tokens after a crash can exceed it.
   */
  public List<Long> deferRaiseTokenLimit(long minLimit, long newLimit) throws SQLException {
    dialect.requireDurableCommit(sql);
    sql.deferUpdate(
        "UPDATE baton_namespaces SET token = ? WHERE namespace = ? AND token < ?",
        List.of(newLimit, namespace, minLimit));
    return sql.deferQuery(
        "SELECT token FROM baton_namespaces WHERE namespace = ?",
        List.of(namespace),
        row -> row.getLong(1));
  }

  /**
   * Returns a supplier of the state, or of null if there is no epoch. If the view has {@code
   * knownViewVersion}, the state has only {@code ownerId} and the overdue and evicted owners. The
   * marker row is always overdue.
   */
  public Supplier<@Nullable EpochState> deferReadState(long knownViewVersion, long ownerId)
      throws SQLException {
    record Row(EpochState state, @Nullable OwnerRow owner) {}
    List<Row> rows =
        sql.deferQuery(
            stateQuery,
            List.of(new KeyCodec(namespace).encodeScope(), knownViewVersion, ownerId, namespace),
            row -> new Row(mapState(row), mapOwner(row)));
    return () -> {
      if (rows.isEmpty()) {
        return null;
      }
      EpochState state = rows.getFirst().state();
      List<OwnerRow> owners = new ArrayList<>();
      List<OwnerRow> others = new ArrayList<>();
      for (Row row : rows) {
        OwnerRow owner = row.owner();
        if (owner != null) {
          (owner.epochId() == state.epochId() && !owner.isMarker() ? owners : others).add(owner);
        }
      }
      return new EpochState(
          state.tokenLimit(),
          state.isIntact() && others.stream().anyMatch(row -> row.ownerId() == state.epochId()),
          state.epochId(),
          state.generation(),
          state.server(),
          state.age(),
          state.clientClockMillis(),
          state.viewVersion(),
          state.isInGrace(),
          state.minGrace(),
          state.missingSessionIds(),
          owners,
          others);
    };
  }

  /** Returns a list that is not empty if the epoch is in its grace period. */
  public List<Boolean> deferReadGrace(long epochId) throws SQLException {
    return sql.deferQuery(
        "SELECT 1 FROM baton_epochs WHERE namespace = ? AND epoch_id = ? AND in_grace",
        List.of(namespace, epochId),
        _ -> true);
  }

  /**
   * Replaces the epoch with one in its grace period, and makes older clients refuse the namespace.
   */
  public void startEpoch(
      long epochId,
      long generation,
      ServerIdentity server,
      long clientClockMillis,
      Duration minGrace)
      throws SQLException {
    dialect.requireDurableCommit(sql);
    sql.deferUpdate(
        "UPDATE baton_namespaces SET format = ? WHERE namespace = ?", List.of(FORMAT, namespace));
    sql.deferUpdate(
        dialect.formatDeleteByKey("baton_epochs") + " WHERE namespace = ?", List.of(namespace));
    sql.deferUpdate(
        "INSERT INTO baton_epochs (namespace, epoch_id, generation, server_id, server_counter,"
            + " started_at, client_clock_millis, view_version, in_grace, min_grace, admitted_report_count)"
            + (" VALUES (?, ?, ?, ?, ?, " + dialect.getNowExpression() + ", ?, 1, TRUE, ?, 0)"),
        List.of(
            namespace,
            epochId,
            generation,
            server.id(),
            server.counter(),
            clientClockMillis,
            MICROSECONDS.convert(minGrace)));
  }

  public void storeServerCounter(long counter) throws SQLException {
    updateEpoch("server_counter = ?", counter);
  }

  public void incrementViewVersion() throws SQLException {
    updateEpoch("view_version = view_version + 1");
  }

  public void endGrace() throws SQLException {
    updateEpoch(
        "view_version = view_version + 1, in_grace = FALSE, reported_sessions = NULL, missing_sessions = NULL");
  }

  /** Returns a list with the reports, whose sets are mutable. It is empty if there is no epoch. */
  public List<Reports> deferReadReports() throws SQLException {
    return sql.deferQuery(
        "SELECT reported_sessions, missing_sessions, admitted_report_count FROM baton_epochs WHERE namespace = ?",
        List.of(namespace),
        row -> new Reports(parseIds(row.getString(1)), parseIds(row.getString(2)), row.getInt(3)));
  }

  public void storeReports(Reports reports) throws SQLException {
    updateEpoch(
        "reported_sessions = ?, missing_sessions = ?, admitted_report_count = ?",
        String.join(" ", reports.reportedIds()),
        String.join(" ", reports.missingIds()),
        reports.admittedCount());
  }

  private void updateEpoch(String assignments, Object... values) throws SQLException {
    List<Object> parameters = new ArrayList<>(List.of(values));
    parameters.add(namespace);
    sql.deferUpdate("UPDATE baton_epochs SET " + assignments + " WHERE namespace = ?", parameters);
  }

  private static EpochState mapState(ResultSet row) throws SQLException {
    return new EpochState(
        row.getLong(1),
        row.getInt(2) == FORMAT && row.getLong(3) == row.getLong(4),
        row.getLong(4),
        row.getLong(5),
        new ServerIdentity(row.getString(6), row.getLong(7)),
        getDuration(row, 8),
        row.getLong(9),
        row.getLong(10),
        row.getBoolean(11),
        getDuration(row, 12),
        parseIds(row.getString(13)).stream().limit(MAX_MISSING_SESSION_COUNT).toList(),
        List.of(),
        List.of());
  }

  private static @Nullable OwnerRow mapOwner(ResultSet row) throws SQLException {
    return row.getLong(14) == 0
        ? null
        : new OwnerRow(
            row.getLong(14),
            row.getLong(15),
            row.getString(16),
            row.getString(17),
            getDuration(row, 18),
            getDuration(row, 19),
            row.getBoolean(20),
            row.getLong(21),
            row.getLong(22),
            row.getLong(23),
            row.getBoolean(24),
            row.getBoolean(25));
  }

  private static Duration getDuration(ResultSet row, int columnIndex) throws SQLException {
    return Duration.of(row.getLong(columnIndex), ChronoUnit.MICROS);
  }

  private static Set<String> parseIds(@Nullable String text) {
    return new LinkedHashSet<>(
        text == null || text.isEmpty() ? List.of() : Arrays.asList(text.split(" ", -1)));
  }
}
