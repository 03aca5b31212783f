package dev.baton.jdbc.internal.connection;

import dev.baton.internal.support.HostResolver;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * The connections of an application's {@link DataSource}.
 *
 * <p>A pooled connection can be older than a failover, and JDBC has no way to ask a pool for a new
 * one. So probes bypass HikariCP, and any other pool is refused.
 */
public final class DataSourceConnections implements ConnectionSource {
  private static final List<String> DRIVER_CONNECTION_TYPES =
      List.of(
          "org.postgresql.PGConnection",
          "org.mariadb.jdbc.Connection",
          "com.mysql.cj.jdbc.JdbcConnection");
  private static final Pattern SINGLE_HOST = Pattern.compile("//([\\w.-]+)(?::\\d+)?(?:[/?]|$)");

  private final DataSource source;
  private volatile @Nullable HikariBypass hikari;

  public DataSourceConnections(DataSource source) {
    this.source = source;
  }

  @Override
  public Connection connect() throws SQLException {
    return source.getConnection();
  }

  @Override
  public boolean mayReuseConnections() {
    return true;
  }

  @Override
  public <T> T runOnNewConnection(Probe<T> probe) throws SQLException {
    HikariBypass bypass = hikari;
    if (bypass == null) {
      Connection physical;
      T result;
      try (Connection connection = source.getConnection()) {
        physical = findPhysicalConnection(connection);
        result = runAfterDnsCheck(probe, connection);
      }
      if (physical != null && physical.isClosed()) {
        return result;
      }
      bypass = HikariBypass.find(source).orElseThrow(this::newUnsupportedPoolException);
      hikari = bypass;
    }
    try (Connection connection = bypass.connect()) {
      return runAfterDnsCheck(probe, connection);
    }
  }

  /** A driver without Baton's socket factory takes its address from the JVM's cache. */
  private static <T> T runAfterDnsCheck(Probe<T> probe, Connection connection) throws SQLException {
    String url = String.valueOf(connection.getMetaData().getURL());
    Matcher host = SINGLE_HOST.matcher(url.split("\\?", 2)[0]);
    if (!url.contains("socketFactory=") && host.find() && isCachedAddressObsolete(host.group(1))) {
      throw new SQLNonTransientConnectionException(
          "The JVM has cached an address for %s that DNS no longer returns. To follow DNS at once, set the driver's socketFactory option to a class of dev.baton.jdbc.dns."
              .formatted(host.group(1)));
    }
    return probe.run(connection);
  }

  private static boolean isCachedAddressObsolete(String host) {
    try {
      return Collections.disjoint(
          List.of(InetAddress.getAllByName(host)), HostResolver.resolve(host));
    } catch (UnknownHostException _) {
      // The driver has connected, so a proxy resolves this name.
      return false;
    }
  }

  private static @Nullable Connection findPhysicalConnection(Connection connection)
      throws SQLException {
    for (String typeName : DRIVER_CONNECTION_TYPES) {
      Object physical = Wrappers.unwrap(connection, typeName);
      if (physical instanceof Connection physicalConnection) {
        return physicalConnection;
      }
    }
    return null;
  }

  private SQLException newUnsupportedPoolException() {
    return new SQLNonTransientConnectionException(
        "%s keeps its connections open, and Baton needs new ones to detect a failover. Give Baton a JDBC URL, a DataSource without a pool, or a HikariDataSource."
            .formatted(source.getClass().getName()));
  }
}
