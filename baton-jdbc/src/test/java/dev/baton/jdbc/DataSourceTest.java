package dev.baton.jdbc;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.SQLExceptionOverride;
import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.jdbc.internal.connection.SqlExecutor;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

class DataSourceTest extends AbstractSqlTest {

  @Test
  void heartbeatsAndAcquiresContinueWhilePoolIsExhausted() throws SQLException {
    HikariDataSource pool = createPool(2, "SELECT 1");
    Baton client = connect(createBuilder(pool).lease(Duration.ofSeconds(3)));
    List<Lease> held =
        IntStream.range(0, 20).mapToObj(i -> client.acquire("n" + i, TEST_TIMEOUT)).toList();
    resources.register(pool.getConnection());
    assertThatThrownBy(pool::getConnection).hasMessageContaining("not available");

    assertHoldsFor(Duration.ofSeconds(4), () -> assertThat(held).allMatch(Lease::isValid));

    assertThat(connectClient().tryAcquire("n0")).isEmpty();
    assertThat(client.tryAcquire(NAME)).isPresent();
  }

  @Test
  void lockSurvivesRollbackOfCallersTransaction() throws SQLException {
    db.execute("CREATE TABLE orders (id INTEGER)");
    HikariDataSource pool = createPool(2, "SELECT 1");
    Baton client = connect(createBuilder(pool));
    Baton observer = connectClient();
    Connection caller = resources.register(pool.getConnection());
    caller.setAutoCommit(false);

    execute(caller, "INSERT INTO orders VALUES (1)");
    Lease lease = client.acquire(NAME, TEST_TIMEOUT);
    assertThat(observer.tryAcquire(NAME)).isEmpty();
    caller.rollback();

    assertThat(db.queryLong("SELECT COUNT(*) FROM orders")).isZero();
    assertThat(observer.tryAcquire(NAME)).isEmpty();
    assertThat(lease.release()).isTrue();
  }

  @Test
  void closeRestoresConnectionSettings() throws SQLException {
    HikariDataSource pool =
        createPool(
            1,
            databaseType.isPostgres() ? "SELECT 1" : "SET SESSION innodb_lock_wait_timeout = 17");
    Map<String, Object> before = readConnectionState(pool);

    try (Baton client = connect(createBuilder(pool))) {
      client.acquire(NAME, TEST_TIMEOUT).close();
    }

    assertThat(readConnectionState(pool)).isEqualTo(before);
  }

  @Test
  void tokensAndExclusionAreIndependentOfSessionTimeZone() {
    String zone = databaseType.isPostgres() ? "SET TIME ZONE '%s'" : "SET time_zone = '%s'";
    Baton eastern = connect(createBuilder(createPool(1, zone.formatted("+12:00"))));
    Baton western = connect(createBuilder(createPool(1, zone.formatted("-11:00"))));
    for (List<Baton> pair : List.of(List.of(eastern, western), List.of(western, eastern))) {
      try (Lease lease = pair.getFirst().acquire(NAME, TEST_TIMEOUT)) {
        assertThat(pair.get(1).tryAcquire(NAME)).isEmpty();
        Instant granted = Instant.EPOCH.plus(lease.token(), ChronoUnit.MICROS);
        assertThat(Duration.between(granted, Instant.now()).abs()).isLessThan(TEST_TIMEOUT);
      }
    }
  }

  /** HikariCP 5 evicts a connection at an SQLTimeoutException by default. */
  @Test
  void poolThatEvictsOnTimeoutKeepsConnectionUntilItBreaks() throws Exception {
    assumeTrue(
        databaseType == DatabaseType.MARIADB,
        "Only MariaDB's driver throws SQLTimeoutException for a locked row");
    HikariConfig config = createPoolConfig(1, "SELECT 1");
    config.setExceptionOverride(
        new SQLExceptionOverride() {
          @java.lang.Override
          public Override adjudicate(SQLException failure) {
            return failure instanceof SQLTimeoutException
                ? Override.MUST_EVICT
                : Override.CONTINUE_EVICT;
          }
        });
    Baton client = connect(createBuilder(resources.register(new HikariDataSource(config))));
    String connectionIdQuery =
        "SELECT MAX(id) FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()";
    Connection blocker = openApplicationConnection();
    Callable<Long> connectionId =
        () ->
            new SqlExecutor(blocker)
                .query(connectionIdQuery, List.of(), row -> row.getLong(1))
                .getFirst();
    long before = connectionId.call();
    String insert = db.formatInsertOfHead(NAME);
    blocker.setAutoCommit(false);
    execute(blocker, insert);

    assertThatThrownBy(() -> client.tryAcquire(NAME)).isInstanceOf(StoreUnavailableException.class);
    blocker.rollback();
    assertThat(connectionId.call()).isEqualTo(before);

    execute(blocker, "KILL " + before);
    assertThat(client.acquire(NAME, TEST_TIMEOUT).isValid()).isTrue();
  }

  private Map<String, Object> readConnectionState(DataSource pool) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      Map<String, Object> state = new HashMap<>();
      state.put("the connection", connection.unwrap(Connection.class));
      state.put("auto-commit", connection.getAutoCommit());
      state.put("isolation", connection.getTransactionIsolation());
      state.put("network timeout", connection.getNetworkTimeout());
      String query =
          databaseType.isPostgres()
              ? "SELECT name, setting FROM pg_settings WHERE name LIKE '%timeout'"
              : "SHOW SESSION VARIABLES LIKE '%timeout'";
      new SqlExecutor(connection)
          .query(query, List.of(), row -> Map.entry(row.getString(1), row.getString(2)))
          .forEach(setting -> state.put(setting.getKey(), setting.getValue()));
      return state;
    }
  }

  private HikariDataSource createPool(int size, String firstStatement) {
    return resources.register(new HikariDataSource(createPoolConfig(size, firstStatement)));
  }

  private HikariConfig createPoolConfig(int size, String firstStatement) {
    HikariConfig config = new HikariConfig();
    config.setJdbcUrl(db.getApplicationUrl());
    config.setMaximumPoolSize(size);
    config.setConnectionTimeout(1500);
    config.setConnectionInitSql(firstStatement);
    return config;
  }
}
