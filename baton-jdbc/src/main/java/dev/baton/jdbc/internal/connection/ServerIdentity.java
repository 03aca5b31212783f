package dev.baton.jdbc.internal.connection;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLNonTransientException;
import java.util.List;
import java.util.Set;

/**
 * Identifies one run of one writable server.
 *
 * @param id the start time on PostgreSQL, and otherwise the name of the server
 * @param counter {@code UUID_SHORT()}, or 0 on PostgreSQL. It starts at the server's start second
 *     times 2^24 and rises by one with each call, so a restart makes it jump by nearly 2^24 or more
 */
public record ServerIdentity(String id, long counter) {
  private static final long MAX_COUNTER_DISTANCE = 1 << 23;
  private static final Set<String> WRITABLE_VALUES = Set.of("0", "OFF", "off");

  /** Runs its own transaction, and fails if the server is read-only. */
  public static ServerIdentity read(TransactionRunner transactions) throws SQLException {
    String query = "SELECT " + transactions.getDialect().getIdentityColumns();
    return transactions
        .runRead(
            () -> transactions.getExecutor().deferQuery(query, List.of(), ServerIdentity::mapRow))
        .getFirst();
  }

  /** Converts a row that starts with {@link Dialect#getIdentityColumns}. */
  public static ServerIdentity mapRow(ResultSet row) throws SQLException {
    if (!WRITABLE_VALUES.contains(row.getString(3))) {
      throw new SQLNonTransientException(
          "The server accepts no writes", SqlErrorTranslator.READ_ONLY_STATE);
    }
    return new ServerIdentity(row.getString(1), row.getLong(2));
  }

  public boolean isSameServer(ServerIdentity other) {
    return id.equals(other.id) && Math.abs(counter - other.counter) < MAX_COUNTER_DISTANCE;
  }

  /**
   * Returns whether this is a later reading of the same server, and close enough to {@code earlier}
   * that a stored copy of that needs no update yet.
   */
  public boolean followsClosely(ServerIdentity earlier) {
    long distance = counter - earlier.counter;
    return id.equals(earlier.id) && distance >= 0 && distance < MAX_COUNTER_DISTANCE / 4;
  }
}
