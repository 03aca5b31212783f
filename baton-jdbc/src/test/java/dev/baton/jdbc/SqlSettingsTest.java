package dev.baton.jdbc;

import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.waitUntilAsserted;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.zaxxer.hikari.HikariDataSource;
import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.Tick;
import dev.baton.testkit.FaultProxy;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Settings of the server, the pool and the URL. */
class SqlSettingsTest extends AbstractSqlTest {

  @Test
  void invalidGraceIsRejected() {
    String url = db.getUrlWithDefaultGrace();
    assertThatThrownBy(() -> Baton.connect(url + "&Grace=10"))
        .hasMessageContaining("a duration with a unit");
    assertThatThrownBy(() -> Baton.connect(url + "&grace=5s"))
        .hasMessageContaining("grace (5 s) is shorter than the lease (10 s)");
  }

  @Test
  void poolWithoutAutoCommitKeepsItsSchema() {
    assumeTrue(databaseType == DatabaseType.POSTGRESQL);
    db.execute("CREATE SCHEMA locks");
    HikariDataSource pool = resources.register(new HikariDataSource());
    pool.setJdbcUrl(db.url());
    pool.setMaximumPoolSize(1);
    pool.setSchema("locks");
    pool.setAutoCommit(false);

    connect(createBuilder(pool)).acquire(NAME, TEST_TIMEOUT);

    assertThat(connect(Baton.builder().url(db.url() + "&currentSchema=locks")).tryAcquire(NAME))
        .isEmpty();
    assertThatThrownBy(this::connectClient)
        .hasMessageContainingAll("schema \"locks\"", "currentSchema");
  }

  @Test
  void missingTableIsCreatedBesideOthersOnSearchPath() {
    assumeTrue(databaseType == DatabaseType.POSTGRESQL);
    connectClient().acquire(NAME, TEST_TIMEOUT);
    db.execute("CREATE SCHEMA baton");
    db.execute("DROP TABLE baton_jobs");

    connectClient();

    assertThat(db.queryLong("SELECT COUNT(*) FROM pg_tables WHERE schemaname = 'baton'")).isZero();
  }

  @Test
  void jobRecordCommitsDurablyWithoutSynchronousCommit() {
    assumeTrue(databaseType == DatabaseType.POSTGRESQL);
    db.execute("ALTER DATABASE " + db.database + " SET synchronous_commit = off");
    Baton client = connectClient();
    db.execute(
        "ALTER TABLE baton_jobs ADD CHECK (content IS NULL OR current_setting('synchronous_commit') <> 'off')");

    client.runOnce("report", Tick.at(Instant.now(), Instant.now().plusSeconds(60)), _ -> {});

    assertThat(client.lastRun("report")).isPresent();
  }

  @Test
  void emptyStringIsNullModeWorks() {
    assumeTrue(databaseType == DatabaseType.MARIADB);
    String url = db.url() + "&sessionVariables=sql_mode=EMPTY_STRING_IS_NULL";
    Lease held = connect(Baton.builder().url(url)).acquire(NAME, TEST_TIMEOUT);
    CompletableFuture<Lease> next = enqueueWaiter(connect(Baton.builder().url(url)), NAME);

    held.close();

    assertThat(awaitResult(next).release()).isTrue();
  }

  @Test
  void serverSidePreparedStatementsWork() {
    assumeFalse(databaseType.isPostgres());
    Baton client =
        connect(Baton.builder().url(db.url() + "&useServerPrepStmts=true&useAffectedRows=true"));
    client.acquire(NAME, TEST_TIMEOUT).close();
    assertThat(client.acquire(NAME, TEST_TIMEOUT).release()).isTrue();
    assertThat(client.list("")).isEmpty();
  }

  /** The user may write in spite of MariaDB's and MySQL's read_only. */
  @Test
  void readOnlyServerGrantsNothing() {
    assumeFalse(databaseType == DatabaseType.PGBOUNCER, "PgBouncer keeps its connections");
    connectClient().close();
    if (databaseType.isPostgres()) {
      db.execute("ALTER DATABASE " + db.database + " SET default_transaction_read_only = on");
    } else {
      db.execute("SET GLOBAL read_only = ON");
      resources.register(() -> db.execute("SET GLOBAL read_only = OFF"));
    }

    assertThatThrownBy(this::connectClient)
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContaining("It is read-only: connect to the primary");
  }

  @Test
  void dataSourceWithoutTimeoutsLeaksNoSocketWhileServerHangs() {
    FaultProxy proxy = resources.register(FaultProxy.to(db.ports()));
    proxy.blockReplies();
    String noTimeouts = databaseType.isPostgres() ? "&sslmode=disable" : "&connectTimeout=0";
    InterceptingDataSource source =
        new InterceptingDataSource(db.getProxiedUrl("127.0.0.1", proxy) + noTimeouts);

    try (Baton _ =
        createBuilder(source.createDataSource())
            .storeTimeout(Duration.ofMillis(100))
            .connectInBackground()) {
      waitUntilAsserted(() -> assertThat(source.failedConnectCount).hasValueGreaterThan(2));
    }

    waitUntilAsserted(
        () -> assertThat(source.failedConnectCount).hasValue(source.connectAttemptCount.get()));
  }
}
