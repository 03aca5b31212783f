package dev.baton.testkit;

import static java.util.Collections.nCopies;
import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Removes, saves and restores the rows of all tables of a database, as an operator would. */
public final class SqlTables {
  /** The rows of each table at one instant. */
  public record Backup(Map<String, List<List<Object>>> rowsByTable) {}

  interface Work {
    void run(Connection connection) throws SQLException;
  }

  private SqlTables() {}

  public static List<String> listTables(String url) {
    List<String> tables = new ArrayList<>();
    withConnection(
        url,
        connection -> {
          String[] types = {"TABLE"};
          try (ResultSet rows =
              connection.getMetaData().getTables(connection.getCatalog(), null, "%", types)) {
            while (rows.next()) {
              tables.add(rows.getString("TABLE_NAME"));
            }
          }
        });
    return tables;
  }

  /** Truncates the tables one by one. */
  public static void truncateTables(String url, List<String> tables) {
    withConnection(
        url,
        connection -> {
          for (String table : tables) {
            execute(connection, "TRUNCATE TABLE " + table);
          }
        });
  }

  public static Backup createBackup(String url) {
    Map<String, List<List<Object>>> rowsByTable = new LinkedHashMap<>();
    withConnection(
        url,
        connection -> {
          connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
          connection.setAutoCommit(false);
          for (String table : listTables(url)) {
            rowsByTable.put(table, readRows(connection, table));
          }
        });
    return new Backup(rowsByTable);
  }

  /** Replaces all rows atomically. It can fail with a deadlock while clients use the tables. */
  public static void restoreBackup(String url, Backup backup) {
    withConnection(
        url,
        connection -> {
          connection.setAutoCommit(false);
          var tables = backup.rowsByTable().keySet();
          execute(
              connection,
              url.startsWith("jdbc:postgresql:")
                  ? "LOCK TABLE " + String.join(", ", tables)
                  : tables.stream().collect(joining(" WRITE, ", "LOCK TABLES ", " WRITE")));
          for (String table : tables) {
            execute(connection, "DELETE FROM " + table);
            insertRows(connection, table, backup.rowsByTable().getOrDefault(table, List.of()));
          }
          connection.commit();
        });
  }

  /** Creates the tables of one MariaDB on another, with their current rows. */
  static void copyTables(String sourceUrl, String targetUrl) {
    withConnection(
        sourceUrl,
        source -> {
          for (String table : listTables(sourceUrl)) {
            try (Statement statement = source.createStatement();
                ResultSet row = statement.executeQuery("SHOW CREATE TABLE " + table)) {
              row.next();
              String definition = row.getString(2).replaceFirst("TABLE", "TABLE IF NOT EXISTS");
              withConnection(targetUrl, target -> execute(target, definition));
            }
          }
        });
    restoreBackup(targetUrl, createBackup(sourceUrl));
  }

  static void withConnection(String url, Work work) {
    try (Connection connection = DriverManager.getConnection(url)) {
      work.run(connection);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private static List<List<Object>> readRows(Connection connection, String table)
      throws SQLException {
    List<List<Object>> rows = new ArrayList<>();
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery("SELECT * FROM " + table)) {
      while (result.next()) {
        List<Object> row = new ArrayList<>();
        for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
          row.add(result.getObject(column));
        }
        rows.add(row);
      }
    }
    return rows;
  }

  private static void insertRows(Connection connection, String table, List<List<Object>> rows)
      throws SQLException {
    if (rows.isEmpty()) {
      return;
    }
    String parameters = String.join(", ", nCopies(rows.getFirst().size(), "?"));
    try (PreparedStatement insert =
        connection.prepareStatement("INSERT INTO " + table + " VALUES (" + parameters + ")")) {
      for (List<Object> row : rows) {
        for (int index = 0; index < row.size(); index++) {
          insert.setObject(index + 1, row.get(index));
        }
        insert.addBatch();
      }
      insert.executeBatch();
    }
  }
}
