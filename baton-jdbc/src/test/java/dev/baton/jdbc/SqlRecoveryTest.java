package dev.baton.jdbc;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.pollWithin;
import static dev.baton.testkit.Await.waitUntilAsserted;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.JobRun;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.Tick;
import dev.baton.testkit.FaultProxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The database loses state. The grace period is 1 h, so each recovery must complete early. */
class SqlRecoveryTest extends AbstractSqlTest {
  private static final String GRACE_OPTION = "&grace=1h";

  /** Skips the grace period of the empty database. */
  @BeforeEach
  void createEpoch() {
    connectClient().close();
    db.execute("UPDATE baton_epochs SET in_grace = FALSE");
  }

  @Test
  void lossOfAnyTableKeepsHolderWaiterAndJobRecord() {
    Baton holder = connectMember(db.url());
    Baton competitor = connectMember(db.url());
    Tick tick = Tick.at(Instant.now(), Instant.now().plus(Duration.ofHours(1)));
    holder.runOnce("report", tick, _ -> {});
    Lease held = holder.acquire(NAME, TEST_TIMEOUT);
    CompletableFuture<Lease> next = enqueueWaiter(competitor, NAME);
    long entryCount = db.countStoredEntries();

    for (String table : SqlFixture.TABLES) {
      long epochId = db.readEpochId();
      db.execute("TRUNCATE TABLE " + table);
      awaitRecovery(epochId);
    }
    long epochId = db.readEpochId();
    db.execute("DROP TABLE baton_requests");
    awaitRecovery(epochId);

    waitUntilAsserted(() -> assertThat(competitor.list(NAME).getFirst().waiters()).isOne());
    waitUntilAsserted(() -> assertThat(db.countStoredEntries()).isEqualTo(entryCount));
    assertThat(competitor.runOnce("report", tick, _ -> {})).isEqualTo(JobRun.Outcome.SKIPPED);
    assertThat(next).isNotDone();
    assertThat(held.release()).isTrue();
    assertThat(awaitResult(next).token()).isGreaterThan(held.token());
  }

  @Test
  void acquireDetectsTruncatedLocksBeforeAnyHeartbeat() throws SQLException {
    FaultProxy proxy = resources.register(FaultProxy.to(db.ports()));
    Lease held = connectMember(db.getProxiedUrl("127.0.0.1", proxy)).acquire(NAME, TEST_TIMEOUT);
    Baton competitor = connectMember(db.url());
    Connection admin = openApplicationConnection();

    proxy.partition();
    execute(admin, "TRUNCATE TABLE baton_requests");
    CompletableFuture<Lease> next = competitor.acquireAsync(NAME, TEST_TIMEOUT);

    assertHoldsFor(Duration.ofMillis(500), () -> assertThat(next).isNotDone());
    proxy.heal();
    assertThat(held.release()).isTrue();
    assertThat(awaitResult(next).token()).isGreaterThan(held.token());
  }

  /** Only the identity of the server shows that commits may be missing. */
  @Test
  void crashThatLosesGrantAndReleaseLeavesOneOwnerEach() {
    Baton holder = connectMember(db.url());
    Baton competitor = connectMember(db.url());
    Lease held = holder.acquire(NAME, TEST_TIMEOUT);
    long epochId = db.readEpochId();
    db.execute("DELETE FROM baton_requests WHERE request_id > 0");
    db.execute(db.formatInsertOfHead("released"));

    db.getDatabaseServer().restart();

    assertThat(competitor.acquire("released", TEST_TIMEOUT).token()).isGreaterThan(held.token());
    assertThat(db.readEpochId()).isNotEqualTo(epochId);
    assertThat(competitor.tryAcquire(NAME)).isEmpty();
    assertThat(held.release()).isTrue();
  }

  @Test
  void olderStateInRunningServerStartsEpoch() throws SQLException {
    Baton holder = connectMember(db.url());
    Baton competitor = connectMember(db.url());
    Lease released = holder.acquire("released", TEST_TIMEOUT);
    List<String> tables = List.of("baton_requests", "baton_owners");
    tables.forEach(
        table -> db.execute("CREATE TABLE old_%1$s AS SELECT * FROM %1$s".formatted(table)));
    released.close();
    Lease held = holder.acquire(NAME, TEST_TIMEOUT);
    competitor.acquire("other", TEST_TIMEOUT).close();
    long epochId = db.readEpochId();

    Connection admin = openApplicationConnection();
    admin.setAutoCommit(false);
    for (String table : tables) {
      execute(admin, "DELETE FROM " + table);
      execute(admin, "INSERT INTO %1$s SELECT * FROM old_%1$s".formatted(table));
    }
    admin.commit();

    assertThat(competitor.tryAcquire(NAME)).isEmpty();
    assertThat(db.readEpochId()).isNotEqualTo(epochId);
    assertThat(competitor.tryAcquire("released")).isPresent();
    assertThat(held.release()).isTrue();
  }

  /** Moves the stored times and tokens as a step of 1 h and its correction would. */
  @Test
  void clockStepEvictsNoSilentHolderAndTokensRiseThroughDataLoss() {
    FaultProxy proxy = resources.register(FaultProxy.to(db.ports()));
    Baton holder = connectMember(db.getProxiedUrl("127.0.0.1", proxy));
    Lease held = holder.acquire(NAME, TEST_TIMEOUT);
    Baton competitor = connectMember(db.url());
    long future = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now().plus(Duration.ofHours(1)));

    proxy.blockRequests();
    db.execute(
        "UPDATE baton_owners SET deadline = deadline - 3600000000, highest_token = " + future);
    assertHoldsFor(
        Duration.ofMillis(1200), () -> assertThat(competitor.tryAcquire(NAME)).isEmpty());
    proxy.heal();
    assertThat(held.release()).isTrue();
    long token = competitor.withLock(NAME, TEST_TIMEOUT, Lease::token);
    long epochId = db.readEpochId();
    db.execute("DROP TABLE " + String.join(", ", SqlFixture.TABLES));
    awaitRecovery(epochId);

    assertThat(token).isGreaterThan(future);
    assertThat(holder.acquire(NAME, TEST_TIMEOUT).token()).isGreaterThan(token);
  }

  @Test
  void tokensRiseThroughLossOfOwnersWhenNoClientIsConnected() {
    db.execute("UPDATE baton_owners SET highest_token = highest_token + 3600000000");
    long token;
    try (Baton client = connectClient()) {
      token = client.withLock(NAME, TEST_TIMEOUT, Lease::token);
    }

    db.execute("TRUNCATE TABLE baton_owners");

    assertThat(connectClient().acquire(NAME, TEST_TIMEOUT).token()).isGreaterThan(token);
  }

  /** Otherwise tokens would fall after a loss of all tables and clients. */
  @Test
  void repeatedRecoveriesKeepTokensNearTheClock() {
    Baton client = connectClient();
    for (int round = 0; round < 5; round++) {
      db.execute("TRUNCATE TABLE baton_requests");
      long token = client.withLock(NAME, TEST_TIMEOUT, Lease::token);

      assertThat(Instant.EPOCH.plus(token, ChronoUnit.MICROS))
          .isBefore(Instant.now().plusSeconds(2));
    }
  }

  /** An old client writes this format after the table has been truncated. */
  @Test
  void epochThatReplacesFormat1DoesNotCompleteEarly() {
    connectMember(db.url());
    connectMember(db.url());

    db.execute("UPDATE baton_namespaces SET format = 1");

    waitUntilAsserted(() ->
        assertThat(db.queryLong("SELECT admitted_report_count FROM baton_epochs")).isEqualTo(2));
    assertThat(db.queryLong("SELECT COUNT(*) FROM baton_epochs WHERE in_grace")).isOne();
  }

  @Test
  void thirdMemberIsAdmittedAndIncompatibleLeaseIsRejected() {
    connectMember(db.url());
    connectMember(db.url());
    assertThat(connectMember(db.url()).tryAcquire(NAME)).isPresent();

    BatonBuilder shortGrace =
        Baton.builder().url(db.getUrlWithDefaultGrace()).lease(Duration.ofSeconds(3));
    assertThatThrownBy(() -> connect(shortGrace))
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContaining("lease 10 s and grace 1 h, and this one has lease 3 s and grace 3 s");
  }

  private Baton connectMember(String url) {
    return connect(
        Baton.builder().url(url.replace("&grace=0", GRACE_OPTION)).storeTimeout(TEST_TIMEOUT));
  }

  private void awaitRecovery(long previousEpochId) {
    String query =
        "SELECT COUNT(*) FROM baton_epochs WHERE NOT in_grace AND epoch_id <> " + previousEpochId;
    pollWithin(TEST_TIMEOUT)
        .ignoreException(IllegalStateException.class)
        .until(() -> db.queryLong(query) == 1);
  }
}
