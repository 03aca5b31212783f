package dev.baton.jdbc.internal.connection;

import static java.util.stream.Collectors.joining;

import dev.baton.spi.StoreSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Runs short transactions on one connection, and retries them after a deadlock. It changes the
 * connection's settings, and restores them before it returns the connection to a pool.
 */
public final class TransactionRunner {
  private static final int MAX_ATTEMPTS = 20;

  /** The statements of a transaction. They can run more than once. */
  @FunctionalInterface
  public interface Work<T> {
    T run() throws SQLException;
  }

  /** {@link Work} without a result. */
  @FunctionalInterface
  public interface VoidWork {
    void run() throws SQLException;
  }

  private final Connection connection;
  private final SqlExecutor sql;
  private final Dialect dialect;
  private final String address;
  private final boolean originalAutoCommit;
  private final int originalNetworkTimeout;
  private final Map<String, Long> originalSessionVariables = new HashMap<>();
  private int originalIsolation;

  private TransactionRunner(Connection connection, StoreSettings settings) throws SQLException {
    this.connection = connection;
    this.originalNetworkTimeout = connection.getNetworkTimeout();
    connection.setNetworkTimeout(Runnable::run, (int) settings.storeTimeout().toMillis());
    this.dialect = Dialect.detect(connection.getMetaData(), settings);
    this.address = String.valueOf(connection.getMetaData().getURL()).split("\\?", 2)[0];
    this.sql = dialect.createExecutor(connection);
    this.originalAutoCommit = connection.getAutoCommit();
  }

  /** Takes ownership of {@code connection}, and closes it if it cannot be configured. */
  public static TransactionRunner open(Connection connection, StoreSettings settings)
      throws SQLException {
    try {
      TransactionRunner runner = new TransactionRunner(connection, settings);
      runner.configureConnection();
      return runner;
    } catch (SQLException | RuntimeException e) {
      abortConnection(connection);
      throw e;
    }
  }

  /** Returns the connection's URL without its options. It can contain a password. */
  public String getAddress() {
    return address;
  }

  public Dialect getDialect() {
    return dialect;
  }

  /** Returns the executor for the statements of each {@link Work}. */
  public SqlExecutor getExecutor() {
    return sql;
  }

  /**
   * Runs and commits {@code work} without the transaction setup. It must lock no row, or else defer
   * all its statements, so that a paused client cannot keep rows locked.
   */
  public <T> T runRead(Work<T> work) throws SQLException {
    for (int attempt = 1; ; attempt++) {
      try {
        T result = work.run();
        sql.commit();
        return result;
      } catch (SQLException e) {
        rollBackAfter(e);
        if (attempt == MAX_ATTEMPTS || !SqlErrorTranslator.isRetryable(e)) {
          throw e;
        }
      }
    }
  }

  /** Runs and commits {@code work} under the dialect's isolation level and timeouts. */
  public <T> T runWrite(Work<T> work) throws SQLException {
    return runRead(() -> {
      for (String statement : dialect.getTransactionSetup()) {
        sql.deferUpdate(statement, List.of());
      }
      return work.run();
    });
  }

  /** Like {@link #runWrite}, for work without a result. */
  public void runVoidWrite(VoidWork work) throws SQLException {
    runWrite(() -> {
      work.run();
      return true;
    });
  }

  /** Restores the connection's settings, and closes it. */
  public void close() throws SQLException {
    try (connection) {
      if (!originalSessionVariables.isEmpty()) {
        setSessionVariables(originalSessionVariables);
        connection.setTransactionIsolation(originalIsolation);
      }
      connection.setAutoCommit(originalAutoCommit);
      connection.setNetworkTimeout(Runnable::run, originalNetworkTimeout);
    }
  }

  /** Closes the physical connection, even while another thread executes a statement on it. */
  public void abort() {
    abortConnection(connection);
  }

  /** A pool counts an aborted connection as in use until it is also closed. */
  private static void abortConnection(Connection connection) {
    try (connection) {
      connection.abort(Runnable::run);
    } catch (SQLException _) {
      // The connection was already broken.
    }
  }

  private void configureConnection() throws SQLException {
    connection.setAutoCommit(false);
    // A pool without auto-commit may have selected its schema in a transaction that is still open.
    connection.commit();
    Map<String, Long> variables = dialect.getSessionVariables();
    if (!variables.isEmpty()) {
      originalIsolation = connection.getTransactionIsolation();
      connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
      for (String name : variables.keySet()) {
        originalSessionVariables.put(
            name,
            sql.query("SELECT @@SESSION." + name, List.of(), row -> row.getLong(1)).getFirst());
      }
      setSessionVariables(variables);
    }
  }

  private void setSessionVariables(Map<String, Long> variables) throws SQLException {
    sql.update(
        variables.entrySet().stream()
            .map(variable -> "SESSION " + variable.getKey() + " = " + variable.getValue())
            .collect(joining(", ", "SET ", "")),
        List.of());
  }

  /** Throws {@code failure} if the rollback fails too, because the connection is then broken. */
  private void rollBackAfter(SQLException failure) throws SQLException {
    try {
      sql.rollBack();
    } catch (SQLException _) {
      throw failure;
    }
  }
}
