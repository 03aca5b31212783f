package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.awaitFailure;
import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockInterruptedException;
import dev.baton.Locker;
import dev.baton.testkit.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Several names in one call. */
interface MultiLockContract extends Contract {
  @Test
  default void failedMultiLockAcquireHoldsNoName() {
    Baton client = context().connect();
    Baton other = context().connect();
    other.acquire("c", TEST_TIMEOUT);
    Locker all = client.on("a", "b", "c");
    assertThat(all.tryAcquire()).isEmpty();
    awaitOnlyLocksInUse(other, "c");

    CompletableFuture<Lease> cancelled = all.acquireAsync(TEST_TIMEOUT);
    waitUntil(() -> countWaiters(other, "c") == 1);
    cancelled.cancel(true);
    awaitOnlyLocksInUse(other, "c");

    TestThread<Lease> interrupted = TestThread.start(() -> all.acquire(TEST_TIMEOUT));
    waitUntil(() -> countWaiters(other, "c") == 1);
    interrupted.thread.interrupt();
    assertThat(awaitFailure(interrupted)).isInstanceOf(LockInterruptedException.class);
    awaitOnlyLocksInUse(other, "c");
  }

  @Test
  default void oppositeTransfersNeverDeadlock() {
    List<Baton> clients = List.of(context().connect(), context().connect());
    AtomicInteger holderCount = new AtomicInteger();
    Baton.Work<Integer, RuntimeException> transfer =
        lease -> {
          assertThat(holderCount.incrementAndGet()).as("concurrent transfers").isOne();
          sleepFor(Duration.ofNanos(50_000));
          return holderCount.decrementAndGet();
        };
    List<TestThread<Boolean>> workers = new ArrayList<>();
    for (Baton client : clients) {
      for (Locker accounts : List.of(client.on("a", "b"), client.on("b", "a"))) {
        workers.add(
            TestThread.startRunning(() -> {
              for (int round = 0; round < 25; round++) {
                accounts.withLock(TEST_TIMEOUT, transfer);
                awaitResult(
                    accounts.withLockAsync(
                        TEST_TIMEOUT,
                        lease -> CompletableFuture.completedFuture(transfer.run(lease))));
              }
            }));
      }
    }
    workers.forEach(Await::awaitResult);
    awaitOnlyLocksInUse(clients.get(0));
  }
}
