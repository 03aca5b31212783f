package dev.baton.jdbc;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Another transaction holds a row lock that Baton needs. */
class RowLockTimeoutTest extends AbstractSqlTest {

  @Test
  void acquireRetriesOnSameConnectionAndKeepsOtherLocks() throws SQLException {
    InterceptingDataSource interceptor = new InterceptingDataSource(db.getApplicationUrl());
    Baton client =
        connect(createBuilder(interceptor.createDataSource()).storeTimeout(Duration.ofSeconds(6)));
    Lease other = client.acquire("another name", TEST_TIMEOUT);
    Connection blocker = lockRowOf(NAME);

    CompletableFuture<Lease> request = client.acquireAsync(NAME, TEST_TIMEOUT);
    waitUntil(() -> interceptor.rollbackCount.get() >= 3);
    long deadline = db.queryLong("SELECT MAX(deadline) FROM baton_owners");
    waitUntil(() -> db.queryLong("SELECT MAX(deadline) FROM baton_owners") > deadline);
    assertThat(request).isNotDone();
    blocker.rollback();

    assertThat(request).succeedsWithin(TEST_TIMEOUT);
    assertThat(other.isValid()).isTrue();
    assertThat(interceptor.connectionCount).hasValue(1);
  }

  /** MySQL's driver reports a lock wait timeout with the SQLSTATE of a deadlock. */
  @Test
  void mySqlDriverKeepsConnectionAfterLockWaitTimeout() throws SQLException {
    assumeFalse(databaseType.isPostgres());
    InterceptingDataSource interceptor =
        new InterceptingDataSource(
            db.getApplicationUrl()
                .replace("jdbc:mariadb:", "jdbc:mysql:")
                .replace("sslMode=disable", "sslMode=DISABLED"));
    Baton client =
        connect(createBuilder(interceptor.createDataSource()).storeTimeout(Duration.ofSeconds(6)));
    Connection blocker = openApplicationConnection();
    blocker.setAutoCommit(false);
    // Blocks heartbeats too: on MariaDB, an acquire's wait ends with a statement timeout.
    execute(blocker, "UPDATE baton_owners SET highest_token = highest_token + 1");
    int initialRollbackCount = interceptor.rollbackCount.get();

    CompletableFuture<Lease> request = client.acquireAsync(NAME, TEST_TIMEOUT);
    waitUntil(() -> interceptor.rollbackCount.get() >= initialRollbackCount + 4);
    blocker.rollback();

    assertThat(request).succeedsWithin(TEST_TIMEOUT);
    assertThat(interceptor.connectionCount).hasValue(1);
  }

  /** Each wait is 250 ms, below every timeout. Their sum exceeds the statement's 1 s or 0.5 s. */
  @Test
  void statementTimesOutWhenSeveralShortWaitsAddUp() throws Exception {
    assumeFalse(databaseType == DatabaseType.MYSQL, "MySQL can limit only a single wait");
    InterceptingDataSource interceptor = new InterceptingDataSource(db.getApplicationUrl());
    Baton client = connectWithStoreTimeout(interceptor, Duration.ofSeconds(15));
    List<String> names = List.of("a", "b", "c", "d", "e", "f", "g", "h");
    List<Connection> blockers = new ArrayList<>();
    for (String name : names) {
      blockers.add(lockRowOf(name));
    }
    CompletableFuture<Boolean> batchIsReady = new CompletableFuture<>();
    resources.register(() -> batchIsReady.complete(true));
    interceptor.addBreakpoint(InterceptingDataSource.LOCK_ROWS, batchIsReady::join);
    var _ = client.acquireAsync("first", TEST_TIMEOUT);
    waitUntil(interceptor::hasPassedAllBreakpoints);
    List<CompletableFuture<Lease>> requests =
        names.stream().map(name -> client.acquireAsync(name, TEST_TIMEOUT)).toList();
    int initialRollbackCount = interceptor.rollbackCount.get();
    interceptor.skipTo(InterceptingDataSource.LOCK_ROWS);
    batchIsReady.complete(true);
    waitUntil(interceptor::hasPassedAllBreakpoints);

    for (Connection blocker : blockers) {
      sleepFor(Duration.ofMillis(250));
      blocker.rollback();
    }

    assertThat(requests).allSatisfy(request -> assertThat(request).succeedsWithin(TEST_TIMEOUT));
    assertThat(interceptor.rollbackCount).hasValueGreaterThan(initialRollbackCount);
    assertThat(interceptor.connectionCount).hasValue(1);
  }

  /** With the default storeTimeout, the server ends this wait after at most 200 ms. */
  @Test
  void longerStoreTimeoutExtendsStatementTimeout() throws SQLException {
    InterceptingDataSource interceptor = new InterceptingDataSource(db.getApplicationUrl());
    Baton client = connectWithStoreTimeout(interceptor, Duration.ofMinutes(5));
    Connection blocker = lockRowOf(NAME);
    int initialRollbackCount = interceptor.rollbackCount.get();
    interceptor.skipTo(InterceptingDataSource.LOCK_ROWS);

    CompletableFuture<Lease> request = client.acquireAsync(NAME, TEST_TIMEOUT);
    waitUntil(interceptor::hasPassedAllBreakpoints);
    assertHoldsFor(Duration.ofMillis(700), () -> assertThat(request).isNotDone());
    blocker.rollback();

    assertThat(request).succeedsWithin(TEST_TIMEOUT);
    assertThat(interceptor.rollbackCount).hasValue(initialRollbackCount);
  }

  @Test
  void acquireReportsRowThatStaysLocked() throws SQLException {
    Baton client = connectClient();
    lockRowOf(NAME);

    assertThatThrownBy(() -> client.acquire(NAME, Duration.ofSeconds(5)))
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContaining("keeps rows of Baton's tables locked");
  }

  /** The lease is long enough not to cap any timeout. */
  private Baton connectWithStoreTimeout(InterceptingDataSource interceptor, Duration storeTimeout) {
    return connect(
        createBuilder(interceptor.createDataSource())
            .lease(storeTimeout.multipliedBy(4))
            .storeTimeout(storeTimeout));
  }

  private Connection lockRowOf(String name) throws SQLException {
    Connection blocker = openApplicationConnection();
    blocker.setAutoCommit(false);
    execute(blocker, db.formatInsertOfHead(name));
    return blocker;
  }
}
