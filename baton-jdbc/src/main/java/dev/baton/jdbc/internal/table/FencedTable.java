package dev.baton.jdbc.internal.table;

import dev.baton.internal.support.Escaper;
import dev.baton.jdbc.internal.connection.SqlExecutor;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An application's table, in which each row stores the highest fencing token that wrote it. */
public record FencedTable(String name, String keyColumn, String tokenColumn) {
  private static final String IDENTIFIER =
      "([\\p{L}_][\\p{L}\\d_$]*|\"[\\p{L}\\d_ ]+\"|`[\\p{L}\\d_ ]+`)";
  private static final Pattern QUALIFIED_IDENTIFIER =
      Pattern.compile(IDENTIFIER + "(\\." + IDENTIFIER + ")?");

  public FencedTable {
    name = validateIdentifier("table", name);
    keyColumn = validateIdentifier("keyColumn", keyColumn);
    tokenColumn = validateIdentifier("tokenColumn", tokenColumn);
  }

  /**
   * Sets {@code columns} and the token of a row. Returns false, and changes nothing, if the row has
   * a token greater than {@code token}.
   *
   * @throws NoSuchElementException if no row has {@code key}
   */
  public boolean updateRow(
      Connection connection,
      Object key,
      long token,
      Map<String, ? extends @Nullable Object> columns)
      throws SQLException {
    StringBuilder assignments = new StringBuilder();
    List<@Nullable Object> parameters = new ArrayList<>();
    columns.forEach((column, value) -> {
      assignments.append(validateIdentifier("A key of columns", column)).append(" = ?, ");
      parameters.add(value);
    });
    parameters.addAll(List.of(token, key, token));
    String update =
        "UPDATE %s SET %s%s = ? WHERE %s = ? AND COALESCE(%s, 0) <= ?"
            .formatted(name, assignments, tokenColumn, keyColumn, tokenColumn);
    SqlExecutor sql = new SqlExecutor(connection);
    // A driver may count only the rows that changed.
    return sql.update(update, parameters) != 0 || readToken(sql, key) == token;
  }

  private long readToken(SqlExecutor sql, Object key) throws SQLException {
    String query =
        "SELECT %s FROM %s WHERE %s = ? FOR UPDATE".formatted(tokenColumn, name, keyColumn);
    return sql.query(query, List.of(key), row -> row.getLong(1)).stream()
        .findFirst()
        .orElseThrow(() -> new NoSuchElementException(name + " has no row with that " + keyColumn));
  }

  private static String validateIdentifier(String parameterName, @Nullable String identifier) {
    if (identifier == null || !QUALIFIED_IDENTIFIER.matcher(identifier.strip()).matches()) {
      throw new IllegalArgumentException(
          ("%s must be an SQL identifier or two joined by a dot, but was %s. An identifier is a letter or _"
                  + " followed by letters, digits, _ and $; or letters, digits, _ and spaces inside \"…\" or `…`.")
              .formatted(parameterName, identifier == null ? "null" : Escaper.quote(identifier)));
    }
    return identifier.strip();
  }
}
