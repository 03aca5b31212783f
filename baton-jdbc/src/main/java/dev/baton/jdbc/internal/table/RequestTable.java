package dev.baton.jdbc.internal.table;

import static dev.baton.jdbc.internal.connection.SqlExecutor.formatInList;
import static dev.baton.jdbc.internal.connection.SqlExecutor.repeatPlaceholder;

import dev.baton.jdbc.internal.connection.Dialect;
import dev.baton.jdbc.internal.connection.SqlExecutor;
import dev.baton.jdbc.internal.connection.TransactionRunner;
import dev.baton.jdbc.internal.table.RequestRow.Notification;
import dev.baton.spi.Mode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;

/**
 * The rows of one epoch in {@code baton_requests}. A name is in use if it has a row at position 0,
 * its <i>head</i>. A transaction locks the head before it changes any row of the name.
 */
public final class RequestTable {
  /** The most names that one range query returns, and the most rows that one statement writes. */
  public static final int PAGE_SIZE = 500;

  private static final String TABLE = "baton_requests";
  private static final String KEY_COLUMNS = "lock_key, queue_position";
  private static final List<String> VALUE_COLUMNS =
      List.of(
          "owner_id",
          "request_id",
          "lock_mode",
          "token_count",
          "first_token",
          "requested_at",
          "wait_time",
          "notification",
          "request_count");
  private static final String COLUMNS = KEY_COLUMNS + ", " + String.join(", ", VALUE_COLUMNS);
  private static final String SELECT = "SELECT " + COLUMNS + " FROM baton_requests WHERE ";
  private static final List<Notification> NOTIFICATIONS = List.of(Notification.values());

  /** A request, with its owner's {@code pid@host}. */
  public record OwnedRequest(RequestRow request, String process) {}

  /** The primary key of a row of any epoch. */
  @SuppressWarnings("ArrayRecordComponent") // Instances are never compared.
  public record RowKey(byte[] lockKey, long position) {}

  private final SqlExecutor sql;
  private final Dialect dialect;
  private final KeyCodec namespaceKeys;
  private final KeyCodec keys;
  private final long epochId;

  RequestTable(TransactionRunner transactions, KeyCodec namespaceKeys, long epochId) {
    this.sql = transactions.getExecutor();
    this.dialect = transactions.getDialect();
    this.namespaceKeys = namespaceKeys;
    this.keys = namespaceKeys.withEpoch(epochId);
    this.epochId = epochId;
  }

  /** Makes this epoch the namespace's current one. */
  public void writeMarker() throws SQLException {
    sql.deferUpdate(
        "INSERT INTO baton_requests (lock_key, owner_id, request_id, lock_mode, token_count, first_token, requested_at)"
            + " VALUES (?, ?, 0, 'marker', 0, 0, 0)"
            + dialect.formatUpdateOnConflict(KEY_COLUMNS, List.of("owner_id")),
        List.of(namespaceKeys.encodeScope(), epochId));
  }

  /**
   * Locks and returns the heads of the names of {@code initialHeads}, and inserts those that are
   * missing. An upsert locks a row whether or not it exists, and takes no gap lock.
   *
   * @param initialHeads sorted by name, which prevents deadlocks
   */
  public List<RequestRow> deferLockHeads(Collection<RequestRow> initialHeads) throws SQLException {
    List<Object> parameters = new ArrayList<>();
    for (RequestRow row : initialHeads) {
      Collections.addAll(
          parameters,
          keys.encodeName(row.name()),
          row.ownerId(),
          row.requestId(),
          row.mode().toString(),
          row.tokenCount(),
          row.firstToken(),
          row.requestedAtMicros());
    }
    String upsert =
        "INSERT INTO baton_requests (lock_key, owner_id, request_id, lock_mode, token_count, first_token, requested_at) VALUES "
            + repeatPlaceholder(initialHeads.size(), "(?, ?, ?, ?, ?, ?, ?)")
            + dialect.formatLockOnConflict(TABLE, KEY_COLUMNS, "request_count");
    dialect.applyContentionTimeout(sql);
    if (dialect.supportsReturning()) {
      return sql.deferQuery(upsert + " RETURNING " + COLUMNS, parameters, this::mapRow);
    }
    sql.deferUpdate(upsert, parameters);
    return deferReadNames(
        "queue_position = 0", initialHeads.stream().map(RequestRow::name).toList());
  }

  /** Returns all rows of {@code names} except their heads. */
  public List<RequestRow> deferReadTails(Collection<String> names) throws SQLException {
    return deferReadNames("queue_position <> 0", names);
  }

  /** Returns the {@code limit} holders with the lowest negative positions. */
  public List<RequestRow> deferReadHolders(String name, int limit) throws SQLException {
    return deferReadRange(name, "queue_position < 0 ORDER BY queue_position", limit);
  }

  public List<RequestRow> deferReadFirstWaiters(String name, int limit) throws SQLException {
    return deferReadRange(name, "queue_position > 0 ORDER BY queue_position", limit);
  }

  public List<RequestRow> deferReadLastWaiter(String name) throws SQLException {
    return deferReadRange(name, "queue_position > 0 ORDER BY queue_position DESC", 1);
  }

  public List<RequestRow> deferReadRequests(long ownerId, Collection<Long> requestIds)
      throws SQLException {
    return sql.deferQuery(
        SELECT
            + "owner_id = ? AND notification IN (0, 1, 2) AND request_id"
            + formatInList(requestIds.size()),
        prepend(ownerId, requestIds),
        this::mapRow);
  }

  public List<RequestRow> deferReadNotifications(long ownerId) throws SQLException {
    return sql.deferQuery(
        SELECT + "owner_id = ? AND notification > 0", List.of(ownerId), this::mapRow);
  }

  /** Returns the requests for {@code names} whose owners have not been evicted. */
  public List<OwnedRequest> deferReadWithOwners(Collection<String> names, boolean includesWaiters)
      throws SQLException {
    return sql.deferQuery(
        "SELECT "
            + COLUMNS.replace("owner_id", "r.owner_id")
            + ", process FROM baton_requests r JOIN baton_owners o ON o.owner_id = r.owner_id"
            + " WHERE NOT is_evicted AND lock_key"
            + formatInList(names.size())
            + (includesWaiters ? "" : " AND queue_position <= 0"),
        keys.encodeNames(names),
        row -> new OwnedRequest(mapRow(row), row.getString("process")));
  }

  /** Returns a page of names with {@code prefix}, after {@code lastName} unless that is empty. */
  public List<String> readNames(String prefix, String lastName) throws SQLException {
    return sql.query(
        "SELECT lock_key FROM baton_requests WHERE lock_key %s ? AND lock_key < ? AND queue_position = 0 ORDER BY lock_key LIMIT %s"
            .formatted(lastName.isEmpty() ? ">=" : ">", PAGE_SIZE),
        List.of(
            keys.encodeName(lastName.isEmpty() ? prefix : lastName), keys.encodeUpperBound(prefix)),
        row -> keys.decodeName(row.getBytes(1)));
  }

  /** Returns the names of one page of an owner's requests. */
  public List<String> deferReadNamesOfOwner(long ownerId) throws SQLException {
    return sql.deferQuery(
        "SELECT lock_key FROM baton_requests WHERE owner_id = ? LIMIT " + PAGE_SIZE,
        List.of(ownerId),
        row -> keys.decodeName(row.getBytes(1)));
  }

  /** Returns a page of the namespace's rows before this epoch's keys, and one after them. */
  public List<List<RowKey>> deferReadKeysOfOtherEpochs() throws SQLException {
    String query =
        "SELECT lock_key, queue_position FROM baton_requests WHERE lock_key >= ? AND lock_key < ? LIMIT "
            + PAGE_SIZE;
    List<byte[]> all = namespaceKeys.encodeRange();
    List<byte[]> current = keys.encodeRange();
    SqlExecutor.RowMapper<RowKey> mapper = row -> new RowKey(row.getBytes(1), row.getLong(2));
    return List.of(
        sql.deferQuery(query, List.of(all.getFirst(), current.getFirst()), mapper),
        sql.deferQuery(query, List.of(current.getLast(), all.getLast()), mapper));
  }

  /** Inserts or overwrites rows of names that the transaction has locked. */
  public void writeRows(List<RequestRow> rows) throws SQLException {
    for (List<RequestRow> page : splitIntoPages(rows)) {
      List<Object> parameters = new ArrayList<>();
      for (RequestRow row : page) {
        Collections.addAll(
            parameters,
            keys.encodeName(row.name()),
            row.position(),
            row.ownerId(),
            row.requestId(),
            row.mode().toString(),
            row.tokenCount(),
            row.firstToken(),
            row.requestedAtMicros(),
            row.waitMicros(),
            NOTIFICATIONS.indexOf(row.notification()),
            row.requestCount());
      }
      sql.deferUpdate(
          ("INSERT INTO baton_requests (" + COLUMNS + ") VALUES ")
              + repeatPlaceholder(page.size(), "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
              + dialect.formatUpdateOnConflict(KEY_COLUMNS, VALUE_COLUMNS),
          parameters);
    }
  }

  /** Deletes rows of names that the transaction has locked. */
  public void deleteRows(List<RequestRow> rows) throws SQLException {
    deleteKeys(
        rows.stream().map(row -> new RowKey(keys.encodeName(row.name()), row.position())).toList());
  }

  public void deleteKeys(List<RowKey> rowKeys) throws SQLException {
    for (List<RowKey> page : splitIntoPages(rowKeys)) {
      List<Object> parameters = new ArrayList<>();
      page.forEach(key -> Collections.addAll(parameters, key.lockKey(), key.position()));
      sql.deferUpdate(
          dialect.formatDeleteByKey(TABLE)
              + " WHERE "
              + String.join(
                  " OR ",
                  Collections.nCopies(page.size(), "(lock_key = ? AND queue_position = ?)")),
          parameters);
    }
  }

  /** Deletes those of an owner's requests that are alone on their name, and returns their count. */
  public IntSupplier deferDeleteUncontended(long ownerId, Map<Long, String> namesByRequestId)
      throws SQLException {
    String inList = formatInList(namesByRequestId.size());
    List<Object> parameters = prepend(ownerId, namesByRequestId.keySet());
    parameters.addAll(keys.encodeNames(namesByRequestId.values()));
    // The addition keeps the planner on the primary key.
    return sql.deferCountedUpdate(
        dialect.formatOptimisticDelete(
            TABLE,
            ("owner_id + 0 = ? AND request_id" + inList + " AND lock_key" + inList)
                + " AND queue_position = 0 AND request_count = 1"),
        parameters);
  }

  /** Needs no lock on the heads: if a concurrent write undoes it, the grant is reported again. */
  public void clearGrantNotifications(long ownerId, Collection<Long> requestIds)
      throws SQLException {
    sql.deferUpdate(
        "UPDATE baton_requests SET notification = 0 WHERE owner_id = ? AND notification = 1 AND request_id"
            + formatInList(requestIds.size()),
        prepend(ownerId, requestIds));
  }

  private List<RequestRow> deferReadNames(String condition, Collection<String> names)
      throws SQLException {
    return sql.deferQuery(
        SELECT + condition + " AND lock_key" + formatInList(names.size()),
        keys.encodeNames(names),
        this::mapRow);
  }

  private List<RequestRow> deferReadRange(String name, String range, int limit)
      throws SQLException {
    return sql.deferQuery(
        SELECT + "lock_key = ? AND " + range + " LIMIT " + limit,
        List.of(keys.encodeName(name)),
        this::mapRow);
  }

  private RequestRow mapRow(ResultSet row) throws SQLException {
    return new RequestRow(
        keys.decodeName(row.getBytes(1)),
        row.getLong(2),
        row.getLong(3),
        row.getLong(4),
        Mode.parse(row.getString(5)),
        row.getInt(6),
        row.getLong(7),
        row.getLong(8),
        row.getLong(9),
        NOTIFICATIONS.get(row.getInt(10)),
        row.getInt(11));
  }

  private static List<Object> prepend(long first, Collection<Long> others) {
    List<Object> parameters = new ArrayList<>(others);
    parameters.addFirst(first);
    return parameters;
  }

  private static <T> List<List<T>> splitIntoPages(List<T> elements) {
    List<List<T>> pages = new ArrayList<>();
    for (int start = 0; start < elements.size(); start += PAGE_SIZE) {
      pages.add(elements.subList(start, Math.min(start + PAGE_SIZE, elements.size())));
    }
    return pages;
  }
}
