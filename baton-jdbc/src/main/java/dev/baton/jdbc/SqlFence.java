package dev.baton.jdbc;

import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.jdbc.internal.table.FencedTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/**
 * Protects a read-modify-write of a row from a holder that is paused past its lease. Claim the row
 * before reading it; an update then succeeds only if no later holder has claimed it.
 *
 * <pre>{@code
 * SqlFence stock = SqlFence.on("stock", "sku", "fence");
 * SqlFence.Claim row = stock.claim(connection, "42", lease);
 * row.update(connection, Map.of("quantity", readQuantity(connection) - 1));
 * }</pre>
 *
 * <p>It runs on the application's own connection, in its transaction if there is one, and takes a
 * lease from any store. Guard a row with one lock name only.
 */
public final class SqlFence {
  private final FencedTable table;

  private SqlFence(FencedTable table) {
    this.table = table;
  }

  /**
   * Fences the rows of a table.
   *
   * @param keyColumn a column that identifies one row
   * @param tokenColumn a {@code BIGINT} for the highest token so far, null or 0 at first
   */
  public static SqlFence on(String table, String keyColumn, String tokenColumn) {
    return new SqlFence(new FencedTable(table, keyColumn, tokenColumn));
  }

  /**
   * Stores the lease's token in a row, so that updates by earlier holders fail. In a transaction,
   * make it the first statement: the row then stays locked, so any write to it before the commit is
   * safe.
   *
   * @throws LockLostException if the lease has expired, or a higher token has claimed the row
   * @throws NoSuchElementException if there is no such row
   */
  public Claim claim(Connection connection, Object key, Lease lease) throws SQLException {
    Claim claim = new Claim(key, lease);
    claim.update(connection, Map.of());
    return claim;
  }

  /** A row that one lease has claimed. */
  public final class Claim {
    private final Object key;
    private final Lease lease;

    private Claim(Object key, Lease lease) {
      this.key = key;
      this.lease = lease;
    }

    /**
     * Sets columns of the row. It fails as {@link SqlFence#claim} does, and then changes nothing.
     */
    public void update(Connection connection, Map<String, ? extends @Nullable Object> columns)
        throws SQLException {
      lease.ensureValid();
      if (!table.updateRow(connection, key, lease.token(), columns)) {
        throw new LockLostException(
            "Token %d cannot update this row of %s: a later holder has claimed it. Nothing was written. Acquire the lock again and repeat the read."
                .formatted(lease.token(), table.name()));
      }
    }
  }
}
