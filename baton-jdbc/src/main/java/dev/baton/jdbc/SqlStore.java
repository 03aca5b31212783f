package dev.baton.jdbc;

import dev.baton.jdbc.internal.SqlStoreProvider;
import dev.baton.spi.Store;
import java.time.Duration;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Locks in MySQL, MariaDB or PostgreSQL, for {@link dev.baton.BatonBuilder#store}. */
public final class SqlStore {
  private SqlStore() {}

  /**
   * Each client takes one connection and keeps it until it closes, however many locks it holds.
   * Heartbeats therefore continue while the application exhausts the rest of the pool.
   */
  public static Store of(DataSource dataSource) {
    return SqlStoreProvider.createStore(requireArgument(dataSource, "dataSource"), null);
  }

  /**
   * Like {@link #of(DataSource)}, with another grace period than the lease.
   *
   * @param grace how long a database that is new or has lost data grants nothing, at most. It must
   *     be at least every client's lease, or zero for an ephemeral database
   */
  public static Store of(DataSource dataSource, Duration grace) {
    return SqlStoreProvider.createStore(
        requireArgument(dataSource, "dataSource"), requireArgument(grace, "grace"));
  }

  private static <T> T requireArgument(@Nullable T value, String name) {
    if (value == null) {
      throw new IllegalArgumentException(name + " must not be null");
    }
    return value;
  }
}
