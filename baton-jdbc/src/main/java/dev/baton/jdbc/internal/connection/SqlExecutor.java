package dev.baton.jdbc.internal.connection;

import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Executes parameterized statements on one connection. Deferred statements share one round trip,
 * where the database allows it. Their results are available after the next {@link #flush}.
 */
public final class SqlExecutor {
  /** PostgreSQL's driver accepts 65,535 parameters in one round trip. */
  private static final int MAX_DEFERRED_PARAMETERS = 20_000;

  /** How several statements are sent in one round trip. */
  enum Pipelining {
    NONE,
    /** Separated by semicolons. Each returns a result set or an update count. */
    STATEMENT_LIST,
    /** In MariaDB's compound statement, which returns only result sets. */
    COMPOUND_STATEMENT
  }

  /** Converts the current row of a result set. */
  @FunctionalInterface
  public interface RowMapper<T> {
    T mapRow(ResultSet row) throws SQLException;
  }

  private record DeferredStatement(
      String sql, @Nullable RowMapper<?> rowHandler, @Nullable IntConsumer countHandler) {}

  private final Connection connection;
  private final Pipelining pipelining;
  private final List<DeferredStatement> deferredStatements = new ArrayList<>();
  private final List<@Nullable Object> deferredParameters = new ArrayList<>();
  private String prefix = "";

  public SqlExecutor(Connection connection) {
    this(connection, Pipelining.NONE);
  }

  SqlExecutor(Connection connection, Pipelining pipelining) {
    this.connection = connection;
    this.pipelining = pipelining;
  }

  /** Returns {@code count} comma-separated copies of {@code placeholder}, such as "(?, ?)". */
  public static String repeatPlaceholder(int count, String placeholder) {
    return String.join(", ", Collections.nCopies(count, placeholder));
  }

  /** Returns " IN (?, ?, …)" with {@code valueCount} placeholders. */
  public static String formatInList(int valueCount) {
    return " IN (" + repeatPlaceholder(valueCount, "?") + ")";
  }

  /** Executes {@code sql}, and returns its update count. */
  public int update(String sql, List<? extends @Nullable Object> parameters) throws SQLException {
    IntSupplier updateCount = deferCountedUpdate(sql, parameters);
    flush();
    return updateCount.getAsInt();
  }

  /** Executes the query {@code sql}, and returns its converted rows. */
  public <T> List<T> query(String sql, List<?> parameters, RowMapper<T> mapper)
      throws SQLException {
    List<T> rows = deferQuery(sql, parameters, mapper);
    flush();
    return rows;
  }

  public void deferUpdate(String sql, List<? extends @Nullable Object> parameters)
      throws SQLException {
    defer(new DeferredStatement(sql, null, null), parameters);
  }

  /** Returns a supplier of the update count. */
  public IntSupplier deferCountedUpdate(String sql, List<? extends @Nullable Object> parameters)
      throws SQLException {
    AtomicInteger updateCount = new AtomicInteger();
    defer(new DeferredStatement(sql, null, updateCount::set), parameters);
    return updateCount::get;
  }

  /** Returns a list that receives the converted rows. */
  public <T> List<T> deferQuery(String sql, List<?> parameters, RowMapper<T> mapper)
      throws SQLException {
    List<T> rows = new ArrayList<>();
    defer(new DeferredStatement(sql, row -> rows.add(mapper.mapRow(row)), null), parameters);
    return rows;
  }

  /** Executes the deferred statements. */
  public void flush() throws SQLException {
    if (deferredStatements.isEmpty()) {
      return;
    }
    boolean isCompound =
        pipelining == Pipelining.COMPOUND_STATEMENT && deferredStatements.size() > 1;
    try (PreparedStatement statement = connection.prepareStatement(formatText(isCompound))) {
      for (int index = 0; index < deferredParameters.size(); index++) {
        statement.setObject(index + 1, deferredParameters.get(index));
      }
      statement.execute();
      readResults(statement, isCompound);
    } finally {
      clearDeferredStatements();
    }
  }

  /** Puts {@code newPrefix} before the text of the next round trip. */
  void setPrefix(String newPrefix) {
    prefix = newPrefix;
  }

  void commit() throws SQLException {
    if (!deferredStatements.isEmpty()) {
      deferUpdate("COMMIT", List.of());
      flush();
    }
    connection.commit();
  }

  void rollBack() throws SQLException {
    clearDeferredStatements();
    connection.rollback();
  }

  private void defer(DeferredStatement statement, List<? extends @Nullable Object> parameters)
      throws SQLException {
    deferredStatements.add(statement);
    deferredParameters.addAll(parameters);
    if (pipelining == Pipelining.NONE || deferredParameters.size() > MAX_DEFERRED_PARAMETERS) {
      flush();
    }
  }

  private String formatText(boolean isCompound) {
    return deferredStatements.stream()
        .map(statement ->
            isCompound && statement.countHandler() != null
                ? statement.sql() + "; SELECT ROW_COUNT()"
                : statement.sql())
        .collect(
            joining(
                "; ", prefix + (isCompound ? "BEGIN NOT ATOMIC " : ""), isCompound ? "; END" : ""));
  }

  private void readResults(PreparedStatement statement, boolean isCompound) throws SQLException {
    boolean isFirstResult = true;
    for (DeferredStatement deferred : deferredStatements) {
      RowMapper<?> rowHandler = deferred.rowHandler();
      IntConsumer countHandler = deferred.countHandler();
      if (isCompound && rowHandler == null && countHandler == null) {
        continue;
      }
      if (!isFirstResult) {
        statement.getMoreResults();
      }
      isFirstResult = false;
      if (rowHandler != null) {
        for (ResultSet rows = statement.getResultSet(); rows.next(); ) {
          rowHandler.mapRow(rows);
        }
      } else if (countHandler != null && isCompound) {
        ResultSet count = statement.getResultSet();
        count.next();
        countHandler.accept(count.getInt(1));
      } else if (countHandler != null) {
        countHandler.accept(statement.getUpdateCount());
      }
    }
  }

  private void clearDeferredStatements() {
    deferredStatements.clear();
    deferredParameters.clear();
    prefix = "";
  }
}
