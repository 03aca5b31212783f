package dev.baton.springtests;

import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import dev.baton.Baton;
import dev.baton.JobRun;
import dev.baton.Lease;
import dev.baton.LockTimeoutException;
import dev.baton.spring.RunOnce;
import dev.baton.spring.WithLock;
import dev.baton.testkit.Ports;
import dev.baton.testkit.PostgresServer;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.ZooKeeperEnsemble;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.annotation.Scheduled;

/** The starter on SQL and ZooKeeper, by URL and on the application's own beans. */
@Timeout(90)
class StoresTest {
  @AutoClose private static final PostgresServer POSTGRES = PostgresServer.start();
  @AutoClose private static final ZooKeeperEnsemble ZOOKEEPER = ZooKeeperEnsemble.start(1);

  private static final AtomicInteger SCHEMAS = new AtomicInteger();

  private final String schema = "shop" + SCHEMAS.incrementAndGet();
  private final String jdbcUrl = POSTGRES.jdbcUrl() + "&currentSchema=" + schema;
  private final JdbcTemplate jdbc = new JdbcTemplate(new DriverManagerDataSource(jdbcUrl));

  StoresTest() {
    jdbc.execute("create schema " + schema);
  }

  static class Work {
    @WithLock(key = "'stock'", waitFor = "0s")
    public void run(Runnable work) {
      work.run();
    }

    @RunOnce(name = "report")
    @Scheduled(cron = "-")
    public void report() {}
  }

  /** Is created before Flyway's bean, unless Baton waits for that. */
  static class EagerUser {
    EagerUser(Baton baton) {
      LockAssertions.awaitFree(baton, "early");
    }
  }

  static class CuratorConfiguration {
    @Bean(initMethod = "start")
    CuratorFramework curator() {
      return CuratorFrameworkFactory.newClient(ZOOKEEPER.connectString(), new RetryOneTime(100));
    }
  }

  static class OpaqueDataSourceConfiguration {
    @Bean
    DataSource opaque(JdbcTemplate jdbc) {
      return new AbstractDataSource() {
        @Override
        public Connection getConnection() throws SQLException {
          return jdbc.getDataSource().getConnection();
        }

        @Override
        public Connection getConnection(String user, String password) {
          throw new UnsupportedOperationException();
        }
      };
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void batonUrlAloneSelectsSqlOrZooKeeper(boolean sql) {
    String url = sql ? jdbcUrl : ZOOKEEPER.url();
    TestApplication app =
        new TestApplication(Work.class).set("baton.url", url).set("baton.grace", sql ? "0" : "5s");
    try (var context = app.start()) {
      assertSharesLocksAndJobs(context, url);
    }
  }

  @Test
  void storeModulesWithoutBatonUrlKeepLocksInRedis() {
    try (RedisServer redis = RedisServer.start();
        var context =
            new TestApplication(Work.class, CuratorConfiguration.class)
                .on(POSTGRES)
                .on(redis)
                .start()) {
      assertSharesLocksAndJobs(context, redis.url() + "?grace=0");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"schema", "data-source-properties.currentSchema", "connection-init-sql"})
  void acquireUsesSchemaOfExhaustedPool(String setting) throws SQLException {
    TestApplication app =
        newDataSourceApp(Work.class)
            .set("spring.datasource.url", POSTGRES.jdbcUrl())
            .set(
                "spring.datasource.hikari." + setting,
                setting.endsWith("sql") ? "set search_path = " + schema : schema);
    try (var context = app.start();
        Connection taken = context.getBean(DataSource.class).getConnection()) {
      assertThat(taken.getSchema()).isEqualTo(schema);
      assertSharesLocksAndJobs(context, jdbcUrl);
    }
  }

  /** The pool's own username is not a role, so only the provider's credentials can connect. */
  @Test
  void usesHikariCredentialsProvider() throws Exception {
    assumeFalse(TestApplication.BOOT_3, "HikariCP 6 has no credentials providers");
    jdbc.execute("create role rotating login superuser");
    Class<?> type = Class.forName("com.zaxxer.hikari.HikariCredentialsProvider");
    try (HikariDataSource pool = new HikariDataSource()) {
      pool.setJdbcUrl("jdbc:postgresql://" + POSTGRES.address() + "/postgres");
      pool.setSchema(schema);
      pool.setUsername("nobody");
      HikariDataSource.class
          .getMethod("setCredentialsProvider", type)
          .invoke(
              pool,
              ConnectionDetails.newStub(
                  type, Map.of("getCredentials", Credentials.of("rotating", "token"))));
      TestApplication app = new TestApplication(Work.class).starterAlone().bean(pool);
      try (var context =
          app.set("baton.url", "bean:" + pool.getClass().getName()).set("baton.grace", 0).start()) {
        assertSharesLocksAndJobs(context, jdbcUrl);
      }
    }
  }

  @Test
  void borrowsFromAHikariPoolThatWrapsADataSource() {
    try (HikariDataSource pool = new HikariDataSource()) {
      pool.setDataSource(jdbc.getDataSource());
      pool.setJdbcUrl("jdbc:postgresql://127.0.0.1:" + Ports.free() + "/ignored");
      TestApplication app = new TestApplication(Work.class).starterAlone().bean(pool);
      try (var context =
          app.set("baton.url", "bean:" + pool.getClass().getName()).set("baton.grace", 0).start()) {
        assertSharesLocksAndJobs(context, jdbcUrl);
      }
    }
  }

  @Test
  void transactionsShareTheDatabaseWithTheirLock() {
    jdbc.execute("create table stock as select 0 as sold");
    try (var first = newDataSourceApp(StockRepository.class).start();
        var second = newDataSourceApp(StockRepository.class).start();
        Baton observer = Baton.connect(jdbcUrl + "&grace=0")) {
      IntStream.range(0, 40)
          .parallel()
          .forEach(n -> (n < 20 ? first : second).getBean(StockRepository.class).sell(() -> {}));
      Runnable failWhileHolding =
          () -> {
            assertThat(LockAssertions.isFree(observer, "stock")).isFalse();
            throw new IllegalStateException("roll back");
          };
      assertThatThrownBy(() -> first.getBean(StockRepository.class).sell(failWhileHolding))
          .hasMessage("roll back");
      LockAssertions.awaitFree(observer, "stock");
      assertThat(jdbc.queryForObject("select sold from stock", Integer.class)).isEqualTo(40);
      assertThat(first.getBean(HikariDataSource.class).getHikariPoolMXBean().getActiveConnections())
          .isZero();
    }
  }

  /** Flyway refuses a schema in which it finds tables that it does not know. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void flywayMigratesBeforeBatonCreatesItsTables(boolean byUrl, @TempDir Path migrations)
      throws IOException {
    Files.writeString(migrations.resolve("V1__stock.sql"), "create table stock as select 7 sold;");
    TestApplication app =
        newDataSourceApp(EagerUser.class)
            .set("spring.datasource.hikari.maximum-pool-size", 3)
            .set("spring.flyway.enabled", true)
            .set("spring.flyway.locations", "filesystem:" + migrations);
    (byUrl ? app.set("baton.url", jdbcUrl) : app).start().close();
    assertThat(jdbc.queryForObject("select sold from stock", Integer.class)).isEqualTo(7);
  }

  @Test
  void locksOnTheApplicationsCuratorAndClosesFirst() {
    TestApplication app =
        new TestApplication(Work.class, CuratorConfiguration.class).starterAlone();
    try (var context = app.set("baton.url", "bean:curator").start()) {
      assertSharesLocksAndJobs(context, ZOOKEEPER.url());
      assertThat(context.getBeanFactory().getDependentBeans("curator")).contains("baton");
    }
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void borrowsFromADataSourceThatHidesItsUrlAndClosesFirst(CapturedOutput log) {
    TestApplication app =
        new TestApplication(Work.class, OpaqueDataSourceConfiguration.class)
            .starterAlone()
            .bean(jdbc);
    try (var context = app.set("baton.url", "bean:opaque").set("baton.grace", 0).start()) {
      assertSharesLocksAndJobs(context, jdbcUrl);
      assertThat(context.getBeanFactory().getDependentBeans("opaque")).contains("baton");
    }
    assertThat(log.getAll()).contains("Baton keeps one of its connections");
  }

  @Test
  void unknownBeanFailsStartupAndListsCandidates() {
    TestApplication app =
        new TestApplication(OpaqueDataSourceConfiguration.class).starterAlone().bean(jdbc);
    assertThat(app.set("baton.url", "bean:" + jdbcUrl + "&password=hunter2").getStartupFailure())
        .contains("baton.url", "bean:opaque")
        .doesNotContain("hunter2");
  }

  private TestApplication newDataSourceApp(Class<?> bean) {
    return new TestApplication(bean)
        .on(POSTGRES)
        .set("spring.datasource.url", jdbcUrl)
        .set("spring.datasource.hikari.maximum-pool-size", 1)
        .set("baton.grace", 0)
        .set("baton.url", " Bean: dataSource\r\n");
  }

  private void assertSharesLocksAndJobs(ApplicationContext context, String url) {
    Work work = context.getBean(Work.class);
    LockAssertions.awaitFree(context.getBean(Baton.class), "stock");
    try (Baton other = Baton.connect(url.startsWith("jdbc:") ? url + "&grace=0" : url)) {
      try (Lease held = other.acquire("stock", TestApplication.TEST_TIMEOUT)) {
        assertThatThrownBy(() -> work.run(() -> {})).isInstanceOf(LockTimeoutException.class);
        assertThat(held.isValid()).isTrue();
      }
      LockAssertions.awaitFree(context.getBean(Baton.class), "stock");
      work.run(() ->
          assertThatThrownBy(() -> other.acquire("stock", ZERO))
              .isInstanceOf(LockTimeoutException.class));
      var before = other.lastRun("report");
      work.report();
      assertThat(other.lastRun("report"))
          .isNotEqualTo(before)
          .map(JobRun::outcome)
          .contains(JobRun.Outcome.SUCCEEDED);
    }
  }
}
