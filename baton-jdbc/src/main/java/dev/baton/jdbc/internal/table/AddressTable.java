package dev.baton.jdbc.internal.table;

import dev.baton.internal.support.SharedConfirmation.Reading;
import dev.baton.jdbc.internal.connection.ServerIdentity;
import dev.baton.jdbc.internal.connection.TransactionRunner;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The table {@code baton_addresses}, in which the clients of one address share its confirmations.
 * Each method runs its own transaction.
 */
public final class AddressTable {
  private static final long MAX_ROW_AGE_MICROS =
      TimeUnit.MICROSECONDS.convert(Duration.ofMinutes(1));
  private static final String WHERE_KEY = " WHERE namespace = ? AND address_id = ?";

  /**
   * The link's server, and the row of the address.
   *
   * @param reading null if the row is missing
   * @param lastTicketMicros when {@link Reading#lastTicket} was issued
   */
  public record State(ServerIdentity server, @Nullable Reading reading, long lastTicketMicros) {}

  private final TransactionRunner transactions;
  private final String namespace;
  private final int addressId;
  private final String now;

  public AddressTable(TransactionRunner transactions, String namespace) {
    this.transactions = transactions;
    this.namespace = namespace;
    this.addressId = transactions.getAddress().hashCode();
    this.now = transactions.getDialect().getNowExpression();
  }

  public State readState() throws SQLException {
    String query =
        """
        SELECT %s, a.superseded_count, %s, a.last_ticket, a.confirmed_ticket, a.confirmed_at, \
        a.issued_at FROM (SELECT 1) one LEFT JOIN baton_addresses a \
        ON a.namespace = ? AND a.address_id = ?\
        """
            .formatted(transactions.getDialect().getIdentityColumns(), now);
    return transactions
        .runRead(() ->
            transactions
                .getExecutor()
                .deferQuery(query, List.of(namespace, addressId), AddressTable::mapState))
        .getFirst();
  }

  /**
   * Inserts the row, and deletes those of addresses that are no longer in use. Tickets start at the
   * clock, so that those of a lost row count as old.
   */
  public void insertRow() throws SQLException {
    update(
        "DELETE FROM baton_addresses WHERE namespace = ? AND ABS(%s - issued_at) > ?"
            .formatted(now),
        namespace,
        MAX_ROW_AGE_MICROS);
    update(
        """
        INSERT INTO baton_addresses (namespace, address_id, superseded_count, last_ticket, \
        issued_at, confirmed_ticket, confirmed_at) VALUES (?, ?, 0, %1$s, %1$s, 0, 0)%2$s\
        """
            .formatted(
                now,
                transactions
                    .getDialect()
                    .formatLockOnConflict("baton_addresses", "namespace, address_id", "issued_at")),
        namespace,
        addressId);
  }

  /** Returns whether this client got the ticket that follows those of {@code reading}. */
  public boolean takeTicket(Reading reading) throws SQLException {
    return update(
            "UPDATE baton_addresses SET last_ticket = last_ticket + 1, issued_at = ?"
                + (WHERE_KEY + " AND last_ticket = ?"),
            reading.nowMicros(),
            namespace,
            addressId,
            reading.lastTicket())
        == 1;
  }

  /** Confirms the ticket that {@link #takeTicket} has taken with {@code reading}. */
  public void confirmTicket(Reading reading) throws SQLException {
    long ticket = reading.lastTicket() + 1;
    update(
        "UPDATE baton_addresses SET confirmed_ticket = ?, confirmed_at = ?"
            + (WHERE_KEY + " AND confirmed_ticket < ? AND last_ticket >= ?"),
        ticket,
        reading.nowMicros(),
        namespace,
        addressId,
        ticket,
        ticket);
  }

  /** Makes the namespace's clients reconnect, and ends its epoch on this server. */
  public void markSuperseded() throws SQLException {
    update(
        "UPDATE baton_addresses SET superseded_count = superseded_count + 1 WHERE namespace = ?",
        namespace);
    update("DELETE FROM baton_epochs WHERE namespace = ?", namespace);
  }

  private int update(String statement, Object... parameters) throws SQLException {
    return transactions
        .runWrite(
            () -> transactions.getExecutor().deferCountedUpdate(statement, List.of(parameters)))
        .getAsInt();
  }

  private static State mapState(ResultSet row) throws SQLException {
    Reading reading =
        row.getObject(4) == null
            ? null
            : new Reading(
                row.getLong(4), row.getLong(5), row.getLong(6), row.getLong(7), row.getLong(8));
    return new State(ServerIdentity.mapRow(row), reading, row.getLong(9));
  }
}
