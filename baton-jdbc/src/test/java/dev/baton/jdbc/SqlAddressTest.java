package dev.baton.jdbc;

import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.baton.Baton;
import dev.baton.StoreUnavailableException;
import dev.baton.testkit.Await;
import dev.baton.testkit.ChildJvm;
import dev.baton.testkit.DnsServer;
import dev.baton.testkit.MovableAddress;
import dev.baton.testkit.conformance.AddressMoveContract;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.UUID;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The tests share two servers, and each has a database of one name on both. */
@ExtendWith(DatabaseType.Cleanup.class)
@Execution(ExecutionMode.CONCURRENT)
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SqlAddressTest extends AddressMoveContract {
  private static SqlFixture oldPrimary;
  private static SqlFixture newPrimary;

  private final String database = "moved_" + UUID.randomUUID().toString().replace("-", "");

  @BeforeAll
  static void borrowServers() {
    oldPrimary = new SqlFixture(DatabaseType.getFirstSelectedType());
    newPrimary = new SqlFixture(DatabaseType.getFirstSelectedType());
  }

  @AfterAll
  static void returnServers() {
    oldPrimary.close();
    newPrimary.close();
  }

  @BeforeEach
  void createDatabases() {
    oldPrimary.execute("CREATE DATABASE " + database);
    newPrimary.execute("CREATE DATABASE " + database);
  }

  @Override
  protected int getOldPrimaryPort() {
    return oldPrimary.getDatabaseServer().port();
  }

  @Override
  protected int getNewPrimaryPort() {
    return newPrimary.getDatabaseServer().port();
  }

  @Override
  protected String createUrl(String host, int port) {
    return oldPrimary.getDatabaseServer().jdbcUrl(host, port, database, "baton");
  }

  @Test
  void holderFollowsAddressAlthoughPoolHasOldConnections() throws SQLException {
    MovableAddress address = startAddress();
    HikariDataSource pool = createPool(address.getPort());
    Baton holder = connect(Baton.builder().store(SqlStore.of(pool)));
    Await.waitUntil(() -> pool.getHikariPoolMXBean().getIdleConnections() == 2);
    Connection physical = getPhysicalConnection(pool);
    holder.acquire("first", TEST_TIMEOUT).close();
    assertThat(physical.isClosed()).as("a pooled connection was closed by a probe").isFalse();

    assertHolderFollowsAddress(holder, address);
  }

  @Test
  void holderFollowsAddressOfDataSourceWithoutPool() {
    MovableAddress address = startAddress();
    DataSource source =
        new InterceptingDataSource(createUrl("127.0.0.1", address.getPort())).createDataSource();

    assertHolderFollowsAddress(connect(Baton.builder().store(SqlStore.of(source))), address);
  }

  @Test
  void unknownPoolIsRefused() {
    HikariDataSource pool = createPool(getOldPrimaryPort());
    DataSource opaque =
        (DataSource)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {DataSource.class},
                (_, method, args) ->
                    method.getName().equals("isWrapperFor") ? false : method.invoke(pool, args));

    assertThatThrownBy(() -> connect(Baton.builder().store(SqlStore.of(opaque))))
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContaining("a JDBC URL, a DataSource without a pool, or a HikariDataSource");
  }

  @Test
  void dataSourceIsRefusedWhileJvmCachesObsoleteAddress(@TempDir Path directory)
      throws IOException {
    DnsServer dns = resources.register(new DnsServer());
    dns.setRecord("store.test", "127.0.0.2", 0);

    ChildJvm client =
        resources.register(
            ChildJvm.startLightweight(
                DataSourceClient.class,
                dns.createJvmOptions(directory),
                createUrl("store.test", getOldPrimaryPort())));

    assertThat(client.nextLine(TEST_TIMEOUT))
        .contains("cached an address for store.test that DNS no longer returns");
  }

  private HikariDataSource createPool(int port) {
    HikariDataSource pool = resources.register(new HikariDataSource());
    pool.setJdbcUrl(createUrl("127.0.0.1", port));
    pool.setMaximumPoolSize(3);
    return pool;
  }

  private static Connection getPhysicalConnection(DataSource pool) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      return connection.unwrap(Connection.class);
    }
  }

  /** Connects through a DataSource for the URL in its argument, and prints the outcome. */
  static final class DataSourceClient {
    public static void main(String[] args) {
      DataSource source = new InterceptingDataSource(args[0]).createDataSource();
      try (Baton _ =
          Baton.builder()
              .store(SqlStore.of(source, Duration.ZERO))
              .storeTimeout(TEST_TIMEOUT)
              .connect()) {
        IO.println("connected");
      } catch (StoreUnavailableException e) {
        IO.println(e.getMessage());
      }
    }
  }
}
