package dev.baton.jdbc.internal.connection;

import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** Classifies failures by their SQLSTATE and MySQL error code, and describes them for users. */
public final class SqlErrorTranslator {
  static final String READ_ONLY_STATE = "25006";

  /** Serialization failure, deadlock, and three results of two clients creating one table. */
  private static final Set<String> RETRYABLE_STATES =
      Set.of("40001", "40P01", "23505", "42P07", "42710");

  private static final Set<Integer> MYSQL_RETRYABLE_CODES = Set.of(1020, 1213);
  private static final Set<String> POSTGRESQL_TIMEOUT_STATES = Set.of("55P03", "57014");
  private static final Set<Integer> MYSQL_TIMEOUT_CODES = Set.of(1205, 1969);
  private static final Set<String> MISSING_TABLE_STATES = Set.of("42P01", "42S02");
  private static final String POSTGRESQL_ACCESS_DENIED_STATE = "42501";
  private static final Set<Integer> MYSQL_ACCESS_DENIED_CODES = Set.of(1044, 1142, 1143);
  private static final int MYSQL_READ_ONLY_CODE = 1290;
  private static final int MYSQL_STATEMENT_BINLOG_CODE = 1665;
  private static final String AUTHORIZATION_STATE_CLASS = "28";
  private static final String CONNECTION_STATE_CLASS = "08";

  private SqlErrorTranslator() {}

  /** Returns whether the server ended a statement at a lock wait or statement timeout. */
  public static boolean isLockWaitTimeout(SQLException failure) {
    return POSTGRESQL_TIMEOUT_STATES.contains(getState(failure))
        || MYSQL_TIMEOUT_CODES.contains(failure.getErrorCode());
  }

  public static boolean isMissingTable(SQLException failure) {
    return MISSING_TABLE_STATES.contains(getState(failure));
  }

  /**
   * Returns a message that names the failure and the next step.
   *
   * @param redactedFailure {@code failure} without secrets; only its text is quoted
   */
  public static String describeFailure(Throwable failure, Throwable redactedFailure) {
    if (failure instanceof SocketTimeoutException) {
      return "The database does not answer. Check the server, the network to it, and that the pool has a free connection.";
    }
    return "The database failed a call (%s). %s"
        .formatted(
            String.valueOf(redactedFailure.getMessage()).lines().findFirst().orElse(""),
            failure instanceof SQLException sqlFailure ? getAdvice(sqlFailure) : "Check the URL.");
  }

  /** Returns whether the transaction can run again immediately. */
  static boolean isRetryable(SQLException failure) {
    // MySQL's driver reports a lock wait timeout with the SQLSTATE of a deadlock.
    return !isLockWaitTimeout(failure)
        && (RETRYABLE_STATES.contains(getState(failure))
            || MYSQL_RETRYABLE_CODES.contains(failure.getErrorCode()));
  }

  private static String getAdvice(SQLException failure) {
    String state = getState(failure);
    if (isTlsUnavailable(failure)) {
      return "The server has no TLS, which MariaDB Connector/J requires by default. Enable TLS on the server, or add sslMode=disable to the JDBC URL to connect without encryption.";
    } else if (state.equals(POSTGRESQL_ACCESS_DENIED_STATE)) {
      return getPrivilegeAdvice(PostgresDialect.SCHEMA_RESOURCE);
    } else if (MYSQL_ACCESS_DENIED_CODES.contains(failure.getErrorCode())) {
      return getPrivilegeAdvice(InnoDbDialect.SCHEMA_RESOURCE);
    } else if (isLockWaitTimeout(failure)) {
      return "Look for a transaction that keeps rows of Baton's tables locked. If the server is only slow, raise storeTimeout.";
    } else if (state.startsWith(AUTHORIZATION_STATE_CLASS)) {
      return "Check the user and password.";
    } else if (state.startsWith(CONNECTION_STATE_CLASS)) {
      return "Check that it runs at that address, and the user and password.";
    } else if (state.equals(READ_ONLY_STATE) || failure.getErrorCode() == MYSQL_READ_ONLY_CODE) {
      return "It is read-only: connect to the primary.";
    } else if (failure.getErrorCode() == MYSQL_STATEMENT_BINLOG_CODE) {
      return "Set binlog_format to ROW or MIXED.";
    }
    return "Check the URL, and the server's state and log.";
  }

  private static String getPrivilegeAdvice(String schemaResource) {
    return "Baton needs SELECT, INSERT, UPDATE and DELETE on its tables, and CREATE if they are missing. To create them yourself, also after an upgrade of Baton, run %s from the baton-jdbc jar."
        .formatted(schemaResource);
  }

  /** The driver has no error code for this, and a pool reports it as the cause of a timeout. */
  private static boolean isTlsUnavailable(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .anyMatch(
            cause -> String.valueOf(cause.getMessage()).contains("ssl not enabled in the server"));
  }

  private static String getState(SQLException failure) {
    return String.valueOf(failure.getSQLState());
  }
}
