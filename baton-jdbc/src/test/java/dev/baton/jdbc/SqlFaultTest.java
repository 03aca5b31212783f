package dev.baton.jdbc;

import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockState;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** Faults that only a database has. */
class SqlFaultTest extends AbstractSqlTest {

  @Test
  void outageLongerThanLeaseExpiresHolderAndGrantsWaiter() {
    Baton holder = connect(Baton.builder().url(db.url()).lease(Duration.ofSeconds(2)));
    Lease held = holder.acquire(NAME, TEST_TIMEOUT);
    CompletableFuture<Lease> next = enqueueWaiter(connectClient(), NAME);

    db.getDatabaseServer().kill();
    waitUntil(() -> !held.isValid());
    db.getDatabaseServer().restart();

    assertThat(next.join().token()).isGreaterThan(held.token());
    assertThat(held.release()).isFalse();
  }

  @Test
  void serverEndsTransactionOfPausedClientAndRejectsItsCommit() {
    InterceptingDataSource interceptor = new InterceptingDataSource(db.getApplicationUrl());
    Baton pausedClient = connect(withLongTimeouts(createBuilder(interceptor.createDataSource())));
    Baton competitor = connectClient();
    CompletableFuture<Boolean> resumed = new CompletableFuture<>();
    resources.register(() -> resumed.complete(true));
    interceptor
        .skipTo(InterceptingDataSource.LOCK_ROWS)
        .addBreakpoint(InterceptingDataSource.BEFORE_COMMIT, resumed::join);
    CompletableFuture<Lease> delayedRequest = pausedClient.acquireAsync(NAME, TEST_TIMEOUT);
    waitUntil(interceptor::hasPassedAllBreakpoints);

    Lease held = competitor.acquire(NAME, Duration.ofSeconds(8));
    resumed.complete(true);

    waitUntil(() -> competitor.list(NAME).getFirst().waiters() == 1);
    assertThat(delayedRequest).isNotDone();
    assertThat(held.release()).isTrue();
    assertThat(delayedRequest.join().token()).isGreaterThan(held.token());
  }

  @Test
  void retryAfterLostCommitResponseReturnsCommittedGrant() {
    InterceptingDataSource interceptor = new InterceptingDataSource(db.getApplicationUrl());
    Baton client = connect(createBuilder(interceptor.createDataSource()));
    AtomicReference<LockState> committed = new AtomicReference<>();
    Baton observer = connectClient();
    interceptor
        .skipTo(InterceptingDataSource.LOCK_ROWS)
        .addBreakpoint(
            InterceptingDataSource.AFTER_COMMIT,
            () -> {
              committed.set(observer.list(NAME).getFirst());
              throw new SQLException("The reply was lost", "08006");
            });

    Lease lease = client.acquire(NAME, TEST_TIMEOUT);

    assertThat(lease.token()).isEqualTo(committed.get().holders().getFirst().token());
    lease.close();
    assertThat(observer.tryAcquire(NAME)).isPresent();
  }

  @Test
  void deadlockIsRetriedOnSameConnection() throws Exception {
    InterceptingDataSource interceptor = new InterceptingDataSource(db.getApplicationUrl());
    Baton client = connect(withLongTimeouts(createBuilder(interceptor.createDataSource())));
    db.execute("CREATE TABLE padding (n INTEGER)");
    Connection other = openApplicationConnection();
    other.setAutoCommit(false);
    // Makes Baton the deadlock victim. PostgreSQL aborts the transaction that detects the deadlock,
    // and InnoDB the one that has written fewer rows.
    execute(
        other,
        databaseType.isPostgres()
            ? "SET LOCAL deadlock_timeout = '1min'"
            : "INSERT INTO padding VALUES " + "(1), ".repeat(100) + "(1)");
    String countLockWaits =
        databaseType.isPostgres()
            ? "SELECT COUNT(*) FROM pg_locks WHERE NOT granted"
            : "SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE '%FOR UPDATE)%' AND id <> CONNECTION_ID()";
    String insert = db.formatInsertOfHead(NAME);
    CompletableFuture<Future<Boolean>> competingInsert = new CompletableFuture<>();
    Callable<Boolean> lockSameRow =
        () -> {
          // Baton has then locked the head, and waits for its owner's row.
          waitUntil(() -> db.queryLong(countLockWaits) > 0);
          execute(other, insert);
          other.rollback();
          return true;
        };
    interceptor.addBreakpoint(
        InterceptingDataSource.LOCK_ROWS,
        () -> {
          execute(other, "UPDATE baton_owners SET highest_token = highest_token + 1");
          competingInsert.complete(startTask(lockSameRow));
        });

    assertThat(client.tryAcquire(NAME)).isPresent();

    assertThat(competingInsert.join()).succeedsWithin(TEST_TIMEOUT);
    assertThat(interceptor.rollbackCount).hasPositiveValue();
    assertThat(interceptor.connectionCount).hasValue(1);
  }

  @Test
  void heartbeatBeforeEvictionKeepsSession() {
    InterceptingDataSource holderInterceptor = new InterceptingDataSource(db.getApplicationUrl());
    InterceptingDataSource competitorInterceptor =
        new InterceptingDataSource(db.getApplicationUrl());
    Lease held =
        connect(withLongTimeouts(createBuilder(holderInterceptor.createDataSource())))
            .acquire(NAME, TEST_TIMEOUT);
    String holder =
        " WHERE owner_id = "
            + db.queryLong("SELECT MAX(owner_id) FROM baton_owners WHERE lease > 0");
    Baton competitor =
        connect(createBuilder(competitorInterceptor.createDataSource()).storeTimeout(TEST_TIMEOUT));
    CompletableFuture<Boolean> heartbeatAllowed = new CompletableFuture<>();
    resources.register(() -> heartbeatAllowed.complete(true));
    holderInterceptor.addBreakpoint(", renewal_sequence = ", heartbeatAllowed::join);
    waitUntil(holderInterceptor::hasPassedAllBreakpoints);

    competitorInterceptor
        .addBreakpoint(
            "SET is_evicted = TRUE",
            () -> {
              heartbeatAllowed.complete(true);
              waitUntil(() -> db.queryLong("SELECT deadline FROM baton_owners" + holder) > 1);
            })
        .skipTo(InterceptingDataSource.AFTER_COMMIT);
    // The competitor evicts after it has observed silence for the stored lease.
    db.execute("UPDATE baton_owners SET deadline = 1, lease = 500000" + holder);
    waitUntil(competitorInterceptor::hasPassedAllBreakpoints);
    db.execute("UPDATE baton_owners SET lease = 120000000" + holder);

    assertThat(competitor.tryAcquire(NAME)).isEmpty();
    assertThat(held.release()).isTrue();
  }

  @Test
  void abandonedSweepIsCompletedByAnotherClient() {
    Baton client = connectClient();
    db.execute(db.formatInsertOfHead(NAME));
    db.execute(
        "INSERT INTO baton_owners SELECT 1, namespace, epoch_id, 'dead', '1@host', NULL, 1, 0, 1, 0, 0, 1, 0, FALSE, TRUE FROM baton_epochs");

    waitUntil(() -> db.queryLong("SELECT COUNT(*) FROM baton_owners WHERE owner_id = 1") == 0);
    assertThat(db.queryLong("SELECT COUNT(*) FROM baton_requests WHERE owner_id = 1")).isZero();
    assertThat(client.tryAcquire(NAME)).isPresent();
  }

  @Test
  void tokensIncreaseWhileClockIsBehindHighestToken() {
    Baton first = connectClient();
    Baton second = connectClient();
    long future = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now().plus(Duration.ofDays(1)));
    List<Long> tokens = new ArrayList<>(List.of(future));
    db.execute("UPDATE baton_owners SET highest_token = " + future + " WHERE owner_id = epoch_id");

    for (Baton client : List.of(first, second, first)) {
      try (Lease lease = client.acquire(NAME, TEST_TIMEOUT)) {
        tokens.add(lease.token());
      }
    }
    first.close();
    second.close();
    assertThat(db.queryLong("SELECT COUNT(*) FROM baton_owners WHERE lease > 0")).isZero();
    tokens.add(connectClient().withLock(NAME, TEST_TIMEOUT, Lease::token));

    assertThat(tokens).isSorted().doesNotHaveDuplicates();
  }
}
