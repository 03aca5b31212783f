package dev.baton.jdbc.internal;

import dev.baton.jdbc.internal.connection.ConnectionSource;
import dev.baton.jdbc.internal.connection.DataSourceConnections;
import dev.baton.jdbc.internal.connection.JdbcUrl;
import dev.baton.spi.LockStore;
import dev.baton.spi.Store;
import dev.baton.spi.StoreProvider;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.rounds.RoundStore;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Opens the store for a {@code jdbc:} URL or a {@link DataSource}. */
public final class SqlStoreProvider implements StoreProvider {

  /** A null {@code grace} stands for the lease. */
  public static Store createStore(DataSource source, @Nullable Duration grace) {
    return (settings, timer) ->
        openStore(settings, grace, new DataSourceConnections(source), timer);
  }

  @Override
  public Set<String> schemes() {
    return Set.of("jdbc");
  }

  @Override
  public LockStore open(StoreSettings settings, ScheduledExecutorService timer) {
    JdbcUrl url = new JdbcUrl(settings);
    return openStore(settings, url.getGrace(), url, timer);
  }

  private static LockStore openStore(
      StoreSettings settings,
      @Nullable Duration graceSetting,
      ConnectionSource source,
      ScheduledExecutorService timer) {
    if (settings.sslContext() != null) {
      throw new IllegalArgumentException(
          "A JDBC driver takes no sslContext. Configure TLS in its URL or DataSource.");
    }
    Duration grace = settings.resolveGrace(graceSetting);
    return new RoundStore(
        settings,
        grace,
        timer,
        host ->
            new SqlBackend(
                settings, grace, source, new AddressProber(settings, source, host, timer)));
  }
}
