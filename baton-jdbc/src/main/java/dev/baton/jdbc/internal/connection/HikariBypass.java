package dev.baton.jdbc.internal.connection;

import static java.util.Objects.requireNonNull;

import dev.baton.jdbc.dns.DnsSocketFactory;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Properties;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Opens connections as a running HikariCP pool does, but outside it. The credentials are read for
 * each connection, so a rotated password is followed. It uses reflection, because the application
 * chooses HikariCP's version and class loader.
 */
final class HikariBypass {
  private final Object pool;

  private HikariBypass(Object pool) {
    this.pool = pool;
  }

  static Optional<HikariBypass> find(DataSource source) throws SQLException {
    return Optional.ofNullable(Wrappers.unwrap(source, "com.zaxxer.hikari.HikariDataSource"))
        .map(HikariBypass::new);
  }

  Connection connect() throws SQLException {
    Object provider = getProperty(pool, "CredentialsProvider");
    Object credentials = provider == null ? pool : getProperty(provider, "Credentials");
    String user = (String) getProperty(credentials, "Username");
    String password = (String) getProperty(credentials, "Password");
    DataSource source =
        (DataSource)
            requireNonNull(
                getProperty(getProperty(pool, "HikariPoolMXBean"), "UnwrappedDataSource"));
    if (source.getClass().getName().equals("com.zaxxer.hikari.util.DriverDataSource")) {
      return connectByUrl(user, password);
    }
    return user == null ? source.getConnection() : source.getConnection(user, password);
  }

  private Connection connectByUrl(@Nullable String user, @Nullable String password)
      throws SQLException {
    Properties properties = new Properties();
    properties.putAll((Properties) requireNonNull(getProperty(pool, "DataSourceProperties")));
    if (user != null) {
      properties.put("user", user);
    }
    if (password != null) {
      properties.put("password", password);
    }
    String url = (String) requireNonNull(getProperty(pool, "JdbcUrl"));
    Driver driver = DriverManager.getDriver(url);
    return driver.connect(DnsSocketFactory.addToUrl(url, driver, properties), properties);
  }

  /** Returns null if this version of HikariCP has no such property. */
  private static @Nullable Object getProperty(@Nullable Object bean, String name)
      throws SQLException {
    try {
      Method getter = requireNonNull(bean).getClass().getMethod("get" + name);
      // The application's subclass or credentials provider need not be public.
      var _ = getter.trySetAccessible();
      return getter.invoke(bean);
    } catch (NoSuchMethodException _) {
      return null;
    } catch (ReflectiveOperationException e) {
      throw new SQLException("Cannot read the property " + name + " of HikariCP", e);
    }
  }
}
