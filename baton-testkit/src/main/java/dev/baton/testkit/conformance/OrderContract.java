package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.testkit.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The order of grants and of their tokens. */
interface OrderContract extends Contract {
  @Test
  default void threadsOfOneClientAreServedInOrder() {
    Baton client = context().connect();
    Lease held = acquireLock(context().connect());
    List<TestThread<Long>> tokens = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      tokens.add(
          TestThread.start(() -> client.withLock(NAME, TEST_TIMEOUT, Lease::token))
              .awaitBlocked(client));
    }
    held.close();
    assertServedInOrder(tokens);
  }

  @Test
  default void clientsAreServedInOrder() {
    Lease held = acquireLock(context().connect());
    List<CompletableFuture<Long>> tokens = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      tokens.add(enqueueWaiter(context().connect()).thenApply(OrderContract::releaseAndGetToken));
    }
    held.close();
    assertServedInOrder(tokens);
  }

  @Test
  default void longLocalQueueKeepsItsOrder() {
    Baton client = context().connect();
    Lease held = acquireLock(client);
    List<CompletableFuture<Long>> tokens =
        IntStream.range(0, 500)
            .mapToObj(i ->
                client
                    .acquireAsync(NAME, TEST_TIMEOUT)
                    .thenApply(OrderContract::releaseAndGetToken))
            .toList();
    held.close();
    assertServedInOrder(tokens);
  }

  @Test
  default void laterLocalWaiterDoesNotOvertakeAnotherClient() {
    Baton busy = context().connect();
    Lease held = acquireLock(busy);
    CompletableFuture<Long> earlier =
        enqueueWaiter(context().connect()).thenApply(OrderContract::releaseAndGetToken);
    CompletableFuture<Long> later =
        enqueueWaiter(busy).thenApply(OrderContract::releaseAndGetToken);
    held.close();
    assertServedInOrder(List.of(earlier, later));
  }

  @Test
  default void tokensIncreaseAcrossClientsAndAreExactAsDoubles() {
    long previousToken = 0;
    for (int i = 0; i < 5; i++) {
      try (Baton client = context().connect()) {
        long token = releaseAndGetToken(acquireLock(client));
        assertThat(token).isStrictlyBetween(previousToken, 1L << 53);
        previousToken = token;
      }
    }
  }

  @Test
  default void underLoadHoldersAreExclusiveAndTokensIncrease() {
    AtomicInteger holderCount = new AtomicInteger();
    AtomicLong lastToken = new AtomicLong();
    Baton.Work<Boolean, RuntimeException> work =
        lease -> {
          int holders = holderCount.incrementAndGet();
          long previous = lastToken.getAndSet(lease.token());
          sleepFor(Duration.ofNanos(50_000));
          holderCount.decrementAndGet();
          assertThat(holders).as("holders").isOne();
          assertThat(lease.token()).as("token").isGreaterThan(previous);
          return true;
        };
    List<Baton> clients = List.of(context().connect(), context().connect(), context().connect());
    List<TestThread<Boolean>> workers = new ArrayList<>();
    for (int i = 0; i < 12; i++) {
      Baton client = clients.get(i % clients.size());
      workers.add(
          TestThread.startRunning(() -> {
            for (int round = 0; round < 200; round++) {
              client.withLock(NAME, TEST_TIMEOUT, work);
              client
                  .tryAcquire(NAME)
                  .ifPresent(lease -> {
                    try (lease) {
                      work.run(lease);
                    }
                  });
            }
          }));
    }
    workers.forEach(Await::awaitResult);
    assertFree(context().connect());
  }

  private static long releaseAndGetToken(Lease lease) {
    lease.close();
    return lease.token();
  }

  private static void assertServedInOrder(List<? extends Future<Long>> tokens) {
    assertThat(tokens.stream().map(token -> awaitResult(token)).toList())
        .isSorted()
        .doesNotHaveDuplicates();
  }
}
