package dev.baton.jdbc;

import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockState;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** A client predicts that a name is free or has no waiter, and the prediction is wrong. */
class OptimisticWriteTest extends AbstractSqlTest {

  @Test
  void optimisticTokenExceedsConcurrentGrant() {
    InterceptingDataSource interceptor = new InterceptingDataSource(db.getApplicationUrl());
    Baton client = connect(withLongTimeouts(createBuilder(interceptor.createDataSource())));
    Baton competitor = connectClient();
    competitor.acquire(NAME, TEST_TIMEOUT).close();
    AtomicLong concurrentToken = new AtomicLong();
    interceptor.addBreakpoint(
        InterceptingDataSource.LOCK_ROWS,
        () -> concurrentToken.set(competitor.withLock(NAME, TEST_TIMEOUT, Lease::token)));

    Lease lease = client.acquire(NAME, TEST_TIMEOUT);

    assertThat(concurrentToken).hasPositiveValue();
    assertThat(lease.token()).isGreaterThan(concurrentToken.get());
    assertThat(competitor.list(NAME).getFirst().holders().getFirst().token())
        .isEqualTo(lease.token());
  }

  @Test
  void mixedBatchGrantsWaiterThatQueuedAfterCachedGrant() {
    InterceptingDataSource interceptor = new InterceptingDataSource(db.getApplicationUrl());
    Baton client = connect(withLongTimeouts(createBuilder(interceptor.createDataSource())));
    Lease contended = client.acquire(NAME, TEST_TIMEOUT);
    Lease uncontended = client.acquire("alone", TEST_TIMEOUT);
    CompletableFuture<Lease> waiter = enqueueWaiter(connectClient(), NAME);
    CompletableFuture<Boolean> batchIsReady = new CompletableFuture<>();
    resources.register(() -> batchIsReady.complete(true));
    interceptor.addBreakpoint(InterceptingDataSource.LOCK_ROWS, batchIsReady::join);
    CompletableFuture<Lease> first = client.acquireAsync("first", TEST_TIMEOUT);
    waitUntil(interceptor::hasPassedAllBreakpoints);

    CompletableFuture<Void> released =
        CompletableFuture.allOf(contended.closeAsync(), uncontended.closeAsync());
    CompletableFuture<Lease> second = client.acquireAsync("second", TEST_TIMEOUT);
    batchIsReady.complete(true);

    assertThat(CompletableFuture.allOf(first, second, released, waiter))
        .succeedsWithin(TEST_TIMEOUT);
    assertThat(client.list(""))
        .extracting(LockState::name)
        .containsExactlyInAnyOrder("first", "second", NAME);
  }
}
