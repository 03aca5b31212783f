package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.awaitFailure;
import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.Locker;
import dev.baton.testkit.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Semaphores. A store without them must reject {@code permits}, and skips the other tests. */
interface SemaphoreContract extends Contract {
  @Test
  default void capacityMismatchIsReportedWhileAThreadWaits() {
    assumeTrue(supportsSemaphores(), "The store has no semaphores");
    Baton client = context().connect();
    createPermitsOfFive(context().connect(), 5).acquire(TEST_TIMEOUT);
    CompletableFuture<Lease> waiting = createPermitsOfFive(client, 1).acquireAsync(TEST_TIMEOUT);
    assertThatIllegalStateException().isThrownBy(client.on(NAME).permits(1, 6)::tryAcquire);
    assertThat(waiting).isNotDone();
  }

  @Test
  default void permitsAreCountedAndServedInOrder() {
    assumeTrue(supportsSemaphores(), "The store has no semaphores");
    Baton client = context().connect();
    Baton other = context().connect();
    long exclusive = client.withLock(NAME, TEST_TIMEOUT, Lease::token);
    Lease three = createPermitsOfFive(client, 3).acquire(Duration.ZERO);
    assertThat(three.token()).isGreaterThan(exclusive);
    assertThat(createPermitsOfFive(other, 3).tryAcquire()).isEmpty();
    Lease single = createPermitsOfFive(client, 1).acquire(Duration.ZERO);
    Lease last = createPermitsOfFive(other, 1).acquire(Duration.ZERO);
    assertThat(createPermitsOfFive(other, 1).tryAcquire()).isEmpty();

    single.close();
    single.close();
    assertThat(single.release()).isFalse();
    assertThat(createPermitsOfFive(other, 2).tryAcquire()).as("after a repeated release").isEmpty();

    CompletableFuture<Lease> large =
        enqueueWaiter(createPermitsOfFive(context().connect(), 5), client);
    CompletableFuture<Lease> small =
        enqueueWaiter(createPermitsOfFive(context().connect(), 1), client);
    three.close();
    assertWaiting(client, large, small);
    last.close();
    awaitResult(large);
    assertWaiting(client, small);
    awaitResult(large).close();
    awaitResult(small).close();
    assertThat(acquireLock(client).token()).isGreaterThan(awaitResult(small).token());
  }

  @Test
  default void clientsMustAgreeOnTheCapacityWhileItIsInUse() {
    assumeTrue(supportsSemaphores(), "The store has no semaphores");
    Baton client = context().connect();
    Baton other = context().connect();
    assertThatIllegalArgumentException().isThrownBy(() -> createPermitsOfFive(client, 0));
    assertThatIllegalArgumentException().isThrownBy(() -> createPermitsOfFive(client, 6));
    assertThatIllegalArgumentException().isThrownBy(() -> client.on(NAME).permits(1000, 1_000_001));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> client.on(NAME).permits(1, 2001))
        .withMessageContaining("2,000 holders");

    Lease held = client.on(NAME).permits(1, 17).acquire(TEST_TIMEOUT);
    for (Baton caller : List.of(client, other)) {
      Locker larger = caller.on(NAME).permits(500, 1_000_000);
      assertThatIllegalStateException()
          .isThrownBy(() -> larger.acquire(TEST_TIMEOUT))
          .withMessageContaining("17")
          .withMessageMatching("(?s).*1,?000,?000.*");
      assertThatIllegalStateException().isThrownBy(larger::tryAcquire);
      assertThat(awaitFailure(larger.acquireAsync(TEST_TIMEOUT)))
          .isInstanceOf(IllegalStateException.class);
      assertHeld(caller);
      assertThat(caller.on(NAME).read().tryAcquire()).isEmpty();
    }
    held.close();
    other.on(NAME).permits(1_000_000, 1_000_000).acquire(Duration.ZERO).close();
  }

  @Test
  default void underLoadPermitsOfMixedSizesStayWithinTheCapacity() {
    assumeTrue(supportsSemaphores(), "The store has no semaphores");
    List<Baton> clients = List.of(context().connect(), context().connect());
    AtomicInteger permitsInUse = new AtomicInteger();
    AtomicInteger maxPermitsInUse = new AtomicInteger();
    List<TestThread<Boolean>> workers = new ArrayList<>();
    for (int i = 0; i < 12; i++) {
      int count = 1 + i % 3;
      Locker permits = createPermitsOfFive(clients.get(i % 2), count);
      Baton.Work<Integer, RuntimeException> work =
          lease -> {
            maxPermitsInUse.accumulateAndGet(permitsInUse.addAndGet(count), Math::max);
            sleepFor(Duration.ofMillis(1));
            return permitsInUse.addAndGet(-count);
          };
      workers.add(
          TestThread.startRunning(() -> {
            for (int round = 0; round < 40 || maxPermitsInUse.get() < 4; round++) {
              permits.withLock(TEST_TIMEOUT, work);
            }
          }));
    }
    workers.forEach(Await::awaitResult);
    assertThat(maxPermitsInUse).hasValueBetween(4, 5);
    createPermitsOfFive(clients.get(0), 5).acquire(Duration.ZERO).close();
  }

  @Test
  default void permitsAreGrantedOrRejectedAsTheFixtureDeclares() {
    Locker locker = context().connect().on(NAME);
    context()
        .getSemaphoreRejectionMessage()
        .ifPresentOrElse(
            message ->
                assertThatThrownBy(() -> locker.permits(1, 2))
                    .isInstanceOf(UnsupportedOperationException.class)
                    .hasMessageContaining(message),
            () -> assertThat(locker.permits(1, 2).tryAcquire()).isPresent());
  }

  private static Locker createPermitsOfFive(Baton client, int count) {
    return client.on(NAME).permits(count, 5);
  }
}
