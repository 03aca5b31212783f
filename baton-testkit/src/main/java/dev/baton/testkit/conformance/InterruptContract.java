package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockInterruptedException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Interruption and cancellation. */
interface InterruptContract extends Contract {
  @Test
  default void interruptedWaiterLeavesTheQueueAndKeepsItsFlag() {
    Lease held = acquireLock(context().connect());
    Baton client = context().connect();
    TestThread<Boolean> waiter =
        TestThread.start(() -> {
          assertThatThrownBy(() -> acquireLock(client))
              .isInstanceOf(LockInterruptedException.class);
          return Thread.interrupted();
        });
    waiter.awaitBlocked(client).thread.interrupt();
    assertThat(awaitResult(waiter)).isTrue();
    held.close();
    assertThat(acquireLock(context().connect()).isValid()).isTrue();
  }

  @Test
  default void tryAcquireAndCloseWorkOnAnInterruptedThread() {
    Baton client = context().connect();
    Baton observer = context().connect();
    TestThread<Boolean> task =
        TestThread.start(() -> {
          Thread.currentThread().interrupt();
          assertFree(client);
          assertFree(observer);
          return Thread.interrupted();
        });
    assertThat(awaitResult(task)).isTrue();
  }

  @Test
  @Tag(StoreConformance.EXPENSIVE)
  default void interruptAtAnyPointLeavesNoOrphan() {
    Baton client = context().connect();
    runWithRandomDelays((name, delay) -> {
      CompletableFuture<Boolean> interruptSent = new CompletableFuture<>();
      TestThread<Boolean> acquirer =
          TestThread.start(() -> {
            try {
              client.acquire(name, TEST_TIMEOUT).close();
            } catch (LockInterruptedException _) {
              assertThat(Thread.currentThread().isInterrupted()).isTrue();
            }
            interruptSent.join();
            return Thread.interrupted();
          });
      sleepFor(delay);
      acquirer.thread.interrupt();
      interruptSent.complete(true);
      assertThat(awaitResult(acquirer)).as("the interrupt flag").isTrue();
    });
  }

  @Test
  @Tag(StoreConformance.EXPENSIVE)
  default void cancelAtAnyPointLeavesNoOrphan() {
    Baton client = context().connect();
    runWithRandomDelays((name, delay) -> {
      CompletableFuture<Lease> future = client.acquireAsync(name, TEST_TIMEOUT);
      sleepFor(delay);
      if (!future.cancel(true)) {
        awaitResult(future).closeAsync().cancel(true);
      }
    });
  }

  /** Each round uses its own name, so that a later round cannot release an orphaned lock. */
  private void runWithRandomDelays(BiConsumer<String, Duration> round) {
    Random random = new Random(7);
    List<String> names = IntStream.range(0, 1000).mapToObj(i -> "job:" + i).toList();
    // The delays are log-uniform between 1 microsecond and 2 ms.
    names.forEach(name ->
        round.accept(name, Duration.ofNanos((long) Math.pow(2, random.nextDouble(10, 21)))));
    Baton observer = context().connect();
    names.forEach(name -> observer.acquire(name, TEST_TIMEOUT).close());
  }
}
