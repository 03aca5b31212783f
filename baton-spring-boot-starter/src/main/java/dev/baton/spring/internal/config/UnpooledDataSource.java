package dev.baton.spring.internal.config;

import com.zaxxer.hikari.HikariConfigMXBean;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import dev.baton.jdbc.dns.DnsSocketFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.Objects;
import java.util.Properties;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.boot.jdbc.DataSourceBuilder;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.jdbc.datasource.SimpleDriverDataSource;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.util.ClassUtils;

/**
 * Connects as the application's pool does, but outside it. The pool's settings are read for each
 * connection, so a rotated password is followed.
 */
final class UnpooledDataSource extends AbstractDataSource {
  private static final boolean HAS_HIKARI =
      ClassUtils.isPresent(
          "com.zaxxer.hikari.HikariDataSource", UnpooledDataSource.class.getClassLoader());

  private final DataSource pool;
  private final @Nullable HikariDataSource hikari;

  private UnpooledDataSource(DataSource pool) {
    this.pool = pool;
    this.hikari =
        HAS_HIKARI
            ? DataSourceUnwrapper.unwrap(pool, HikariConfigMXBean.class, HikariDataSource.class)
            : null;
  }

  /** Returns the pool itself if its URL cannot be read. */
  static DataSource createFor(DataSource pool) {
    UnpooledDataSource unpooled = new UnpooledDataSource(pool);
    if (unpooled.hasReadableUrl()) {
      return unpooled;
    }
    LoggerFactory.getLogger(UnpooledDataSource.class)
        .warn(
            "{} does not expose its URL, so Baton keeps one of its connections until shutdown. Allow"
                + " for that in the pool size, or set baton.url to a jdbc: URL.",
            pool.getClass().getName());
    return pool;
  }

  @Override
  public Connection getConnection() throws SQLException {
    SimpleDriverDataSource source = createDriverDataSource();
    if (hikari != null) {
      Credentials credentials = getCredentials(hikari);
      source.setUsername(credentials.getUsername());
      source.setPassword(credentials.getPassword());
    }
    source.setUrl(
        DnsSocketFactory.addToUrl(
            Objects.requireNonNull(source.getUrl()),
            Objects.requireNonNull(source.getDriver()),
            Objects.requireNonNullElseGet(source.getConnectionProperties(), Properties::new)));
    Connection connection = source.getConnection();
    String initSql = hikari == null ? null : hikari.getConnectionInitSql();
    if (initSql != null) {
      try (Statement statement = connection.createStatement()) {
        statement.execute(initSql);
      } catch (SQLException e) {
        JdbcUtils.closeConnection(connection);
        throw e;
      }
    }
    return connection;
  }

  @Override
  public Connection getConnection(String username, String password) throws SQLException {
    throw new SQLFeatureNotSupportedException("Baton connects only with the pool's credentials");
  }

  /** Follows HikariCP's order. Credentials providers are new in HikariCP 7, hence the accessor. */
  private static Credentials getCredentials(HikariDataSource hikari) {
    BeanWrapper properties = PropertyAccessorFactory.forBeanPropertyAccess(hikari);
    if (properties.isReadableProperty("credentialsProvider")
        && properties.getPropertyValue("credentialsProvider") != null) {
      return (Credentials)
          Objects.requireNonNull(properties.getPropertyValue("credentialsProvider.credentials"));
    }
    return Boolean.getBoolean("com.zaxxer.hikari.legacy.supportUserPassDataSourceOverride")
        ? Credentials.of(hikari.getUsername(), hikari.getPassword())
        : hikari.getCredentials();
  }

  private boolean hasReadableUrl() {
    // HikariCP ignores its jdbcUrl beside either of these.
    if (hikari != null
        && (hikari.getDataSource() != null || hikari.getDataSourceClassName() != null)) {
      return false;
    }
    try {
      return createDriverDataSource().getUrl() != null;
    } catch (RuntimeException _) {
      // Boot's exception for a property that it cannot read is not public in every version.
      return false;
    }
  }

  private SimpleDriverDataSource createDriverDataSource() {
    SimpleDriverDataSource source =
        DataSourceBuilder.derivedFrom(hikari == null ? pool : (DataSource) hikari)
            .type(SimpleDriverDataSource.class)
            .build();
    if (hikari != null) {
      // Boot copies only the URL, driver and credentials. These decide TLS, and where the tables
      // are.
      Properties options = new Properties();
      hikari.getDataSourceProperties().forEach((key, value) -> options.put(key, value.toString()));
      source.setConnectionProperties(options);
      source.setCatalog(hikari.getCatalog());
      source.setSchema(hikari.getSchema());
    }
    return source;
  }
}
