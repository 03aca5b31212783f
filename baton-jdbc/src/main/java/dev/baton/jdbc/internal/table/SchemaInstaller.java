package dev.baton.jdbc.internal.table;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.baton.jdbc.internal.connection.ServerIdentity;
import dev.baton.jdbc.internal.connection.SqlErrorTranslator;
import dev.baton.jdbc.internal.connection.SqlExecutor;
import dev.baton.jdbc.internal.connection.TransactionRunner;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;

/** Creates Baton's tables from the DDL script in the jar. */
public final class SchemaInstaller {
  private static final String PROBE_QUERY =
      "SELECT 1 FROM baton_namespaces, baton_epochs, baton_owners, baton_requests, baton_jobs, baton_addresses WHERE 1 = 0";

  private SchemaInstaller() {}

  /** Runs its own transactions. It needs the CREATE privilege only if a table is missing. */
  public static void createMissingTables(TransactionRunner transactions)
      throws SQLException, IOException {
    SqlExecutor sql = transactions.getExecutor();
    // On a standby, the probe fails with a misleading message.
    ServerIdentity.read(transactions);
    try {
      transactions.runRead(() -> sql.deferQuery(PROBE_QUERY, List.of(), _ -> true));
    } catch (SQLException e) {
      if (!SqlErrorTranslator.isMissingTable(e)) {
        throw e;
      }
      List<String> statements = readStatements(transactions.getDialect().getSchemaResource());
      transactions.runRead(() -> {
        transactions.getDialect().prepareSchemaChange(sql);
        for (String statement : statements) {
          sql.deferUpdate(statement, List.of());
        }
        return true;
      });
    }
  }

  private static List<String> readStatements(String resource) throws IOException {
    try (InputStream input = SchemaInstaller.class.getResourceAsStream("/" + resource)) {
      String script = new String(requireNonNull(input).readAllBytes(), UTF_8);
      return Pattern.compile(";").splitAsStream(script.replaceAll("--.*", "").strip()).toList();
    }
  }
}
