package dev.baton.jdbc.internal.connection;

import dev.baton.internal.support.AsyncLogger;
import dev.baton.internal.support.Escaper;
import java.sql.SQLException;
import java.sql.SQLNonTransientException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Prevents a second set of tables by accident, whose clients would not exclude those of the first.
 * The search path can differ between clients, for example by user.
 */
final class PostgresSchemaSelector {
  private static final Logger log = LoggerFactory.getLogger(PostgresSchemaSelector.class);

  /** The ASCII codes of "baton". */
  private static final long ADVISORY_LOCK_KEY = 0x6261746f6eL;

  private record ExistingSchema(String name, boolean isVisible, boolean isPathExplicit) {}

  private PostgresSchemaSelector() {}

  /** Selects the schema in which the rest of the transaction creates tables. */
  static void selectSchema(SqlExecutor sql) throws SQLException {
    sql.deferUpdate("SELECT pg_advisory_xact_lock(?)", List.of(ADVISORY_LOCK_KEY));
    List<ExistingSchema> schemas =
        sql.query(
            """
            SELECT CAST(CAST(relnamespace AS regnamespace) AS TEXT), pg_table_is_visible(oid),
              (SELECT source IN ('client', 'session') FROM pg_settings WHERE name = 'search_path')
            FROM pg_class WHERE relname = 'baton_namespaces' ORDER BY 2 DESC LIMIT 1\
            """,
            List.of(),
            row -> new ExistingSchema(row.getString(1), row.getBoolean(2), row.getBoolean(3)));
    if (schemas.isEmpty()) {
      return;
    }
    ExistingSchema existing = schemas.getFirst();
    String name = Escaper.quote(existing.name());
    if (existing.isVisible()) {
      sql.deferUpdate("SELECT set_config('search_path', ?, true)", List.of(existing.name()));
    } else if (existing.isPathExplicit()) {
      AsyncLogger.submit(() ->
          log.warn(
              "Baton creates tables in this connection's schema, but the schema {} has them too. Clients in different schemas do not share locks.",
              name));
    } else {
      throw new SQLNonTransientException(
          "Baton's tables are in the schema %s, which this connection does not use. Set currentSchema to that schema to share its locks, or to another one for separate locks"
              .formatted(name));
    }
  }
}
