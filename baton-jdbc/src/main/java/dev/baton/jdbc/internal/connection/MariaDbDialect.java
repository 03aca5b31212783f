package dev.baton.jdbc.internal.connection;

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;

/** MariaDB, which has a timeout for single statements and one for idle transactions. */
final class MariaDbDialect extends InnoDbDialect {
  private final String contentionTimeoutPrefix;

  MariaDbDialect(ServerTimeouts timeouts) {
    super(timeouts, "idle_transaction_timeout", timeouts.settings().heartbeat());
    // Half of PostgreSQL's value: 0.1 s with the default storeTimeout.
    BigDecimal seconds = BigDecimal.valueOf(timeouts.getContentionTimeout().toMillis() / 2, 3);
    contentionTimeoutPrefix =
        "SET STATEMENT max_statement_time = " + seconds.toPlainString() + " FOR ";
  }

  @Override
  String getServerIdExpression() {
    return "CONCAT(@@hostname, ':', @@port, ':', @@server_id)";
  }

  @Override
  public void applyContentionTimeout(SqlExecutor sql) {
    sql.setPrefix(contentionTimeoutPrefix);
  }

  @Override
  public boolean supportsReturning() {
    return true;
  }

  /**
   * Bypasses a pool's wrapper. The driver reports a statement timeout as an {@link
   * java.sql.SQLTimeoutException}, on which some pools discard the connection.
   */
  @Override
  public SqlExecutor createExecutor(Connection connection) throws SQLException {
    return new SqlExecutor(
        connection.unwrap(Connection.class), SqlExecutor.Pipelining.COMPOUND_STATEMENT);
  }
}
