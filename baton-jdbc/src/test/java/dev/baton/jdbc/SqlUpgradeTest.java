package dev.baton.jdbc;

import static dev.baton.testkit.Await.measureDuration;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.JobRun;
import dev.baton.StoreUnavailableException;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Starts from the tables and rows that a client of format 1 writes. */
class SqlUpgradeTest extends AbstractSqlTest {
  private static final long OLD_TOKEN = 4_000_000_000_000_000L;
  private static final Duration OLD_LEASE = Duration.ofSeconds(3);

  @BeforeEach
  void createFormat1() throws Exception {
    db.runScript("format1/schema-" + (databaseType.isPostgres() ? "postgresql" : "mysql") + ".sql");
    for (String namespace : new String[] {"baton", "other"}) {
      db.execute("INSERT INTO baton_namespaces VALUES ('%s', 1, 17)".formatted(namespace));
      db.execute(
          "INSERT INTO baton_sessions VALUES ('%1$s.1', '%1$s', %2$d, %3$d, %2$d, 'host', 42)"
              .formatted(namespace, OLD_TOKEN, OLD_LEASE.toNanos() / 1000));
      db.execute(
          "INSERT INTO baton_locks VALUES ('%1$s/%2$s', '%1$s.1/1 exclusive 1 %3$d\n')"
              .formatted(namespace, NAME, OLD_TOKEN));
      db.execute("INSERT INTO baton_news VALUES ('%s.1', 1, %d)".formatted(namespace, OLD_TOKEN));
      insertOldRecord(namespace + "/job:report");
    }
  }

  @Test
  void firstClientWaitsForOldLeaseAndKeepsRecordsTokenAndOtherNamespace() {
    BatonBuilder builder =
        Baton.builder().url(db.getUrlWithDefaultGrace()).lease(Duration.ofSeconds(2));
    Baton client = resources.register(builder.connectInBackground());

    Duration elapsed =
        measureDuration(() -> {
          waitUntil(() -> db.queryLong("SELECT MAX(format) FROM baton_namespaces") == 2);
          // An old holder can still write a record.
          insertOldRecord("baton/job:late");
          assertThat(client.acquire(NAME, TEST_TIMEOUT).token()).isGreaterThan(OLD_TOKEN);
        });

    assertThat(elapsed).isGreaterThan(OLD_LEASE);
    assertThat(client.lastRun("report")).map(JobRun::pid).contains(42L);
    assertThat(client.lastRun("late")).map(JobRun::outcome).contains(JobRun.Outcome.SUCCEEDED);
    for (String table : new String[] {"sessions", "locks", "news", "notes"}) {
      assertThat(db.queryLong("SELECT COUNT(*) FROM baton_" + table)).as(table).isOne();
    }
    assertThat(db.queryLong("SELECT deadline FROM baton_sessions")).isEqualTo(OLD_TOKEN);
    assertThat(db.queryLong("SELECT format FROM baton_namespaces WHERE namespace = 'other'"))
        .isOne();
  }

  @Test
  void oldSessionOfMigratedNamespaceIsRefusedAfterTruncation() {
    connectClient().close();
    db.execute("TRUNCATE TABLE baton_namespaces");
    db.execute("TRUNCATE TABLE baton_sessions");
    String insert = "INSERT INTO baton_sessions VALUES ('%1$s.2', '%1$s', 1, 1, 0, 'host', 42)";

    assertThatThrownBy(() -> db.execute(insert.formatted("baton")))
        .hasStackTraceContaining("baton_upgraded_");
    db.execute(insert.formatted("other"));
  }

  @Test
  void userWithoutDdlRightsMigratesAfterScriptHasRun() throws Exception {
    assertThatThrownBy(() -> connect(Baton.builder().url(db.createRestrictedUser())))
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContaining(databaseType.getSchemaResource());
    assertThat(db.queryLong("SELECT MAX(format) FROM baton_namespaces")).isOne();

    db.runScript(databaseType.getSchemaResource());

    assertThat(connect(Baton.builder().url(db.createRestrictedUser())).lastRun("report"))
        .isPresent();
  }

  private void insertOldRecord(String key) {
    db.execute(
        "INSERT INTO baton_notes VALUES ('%s', 1700000000000, '2023-11-14T22:13:20Z succeeded 0 client 42@host', 1700000000000000, %d)"
            .formatted(key, OLD_TOKEN));
  }
}
