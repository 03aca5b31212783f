package dev.baton.jdbc.internal.connection;

import java.sql.Connection;

/** MySQL, which has no statement timeout for writes and no RETURNING clause. */
final class MySqlDialect extends InnoDbDialect {

  /** {@code wait_timeout} closes any idle connection, so it must exceed the heartbeat interval. */
  MySqlDialect(ServerTimeouts timeouts) {
    super(timeouts, "wait_timeout", timeouts.settings().heartbeat().multipliedBy(2));
  }

  @Override
  String getServerIdExpression() {
    return "@@server_uuid";
  }

  /** Only {@code innodb_lock_wait_timeout} limits the statement. */
  @Override
  public void applyContentionTimeout(SqlExecutor sql) {}

  @Override
  public boolean supportsReturning() {
    return false;
  }

  @Override
  public SqlExecutor createExecutor(Connection connection) {
    return new SqlExecutor(connection);
  }
}
