package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockTimeoutException;
import dev.baton.Locker;
import dev.baton.testkit.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Readers and writers. */
interface ReadWriteContract extends Contract {
  @Test
  default void readersShareAndWritersExclude() {
    Baton client = context().connect();
    Baton other = context().connect();
    Lease writer = acquireLock(client);
    assertThat(client.on(NAME).read().tryAcquire()).isEmpty();
    assertThatThrownBy(() -> other.on(NAME).read().acquire(SHORT_WAIT))
        .isInstanceOf(LockTimeoutException.class);
    writer.close();

    List<Lease> readers =
        Stream.of(client, other, client).map(each -> acquireReadLock(each, Duration.ZERO)).toList();
    for (Lease reader : readers) {
      assertHeld(client);
      assertHeld(other);
      assertThat(reader.token()).isGreaterThan(writer.token());
      reader.close();
      assertThat(reader.release()).isFalse();
    }
    long next = other.acquire(NAME, Duration.ZERO).token();
    assertThat(readers).allMatch(reader -> reader.token() < next);
  }

  @Test
  default void readersAndWritersAreServedInOrder() {
    Baton readerClient = context().connect();
    Lease first = acquireReadLock(readerClient, TEST_TIMEOUT);
    CompletableFuture<Lease> writer = enqueueWaiter(context().connect().on(NAME), readerClient);
    assertThat(readerClient.on(NAME).read().tryAcquire())
        .as("a second reader in the same client")
        .isEmpty();
    assertThat(context().connect().on(NAME).read().tryAcquire()).isEmpty();
    CompletableFuture<Lease> second =
        enqueueWaiter(context().connect().on(NAME).read(), readerClient);
    CompletableFuture<Lease> third =
        enqueueWaiter(context().connect().on(NAME).read(), readerClient);
    CompletableFuture<Lease> withdrawn = enqueueWaiter(context().connect().on(NAME), readerClient);
    CompletableFuture<Lease> last =
        enqueueWaiter(context().connect().on(NAME).read(), readerClient);

    first.close();
    awaitResult(writer);
    assertWaiting(readerClient, second, third, withdrawn, last);
    awaitResult(writer).close();
    List<Lease> concurrentReaders = List.of(awaitResult(second), awaitResult(third));
    assertWaiting(readerClient, withdrawn, last);
    withdrawn.cancel(true);
    assertThat(awaitResult(last).token()).isGreaterThan(awaitResult(writer).token());
    assertThat(concurrentReaders).allMatch(Lease::isValid);
  }

  @Test
  default void overlappingReadersDoNotStarveAWriter() {
    List<Baton> clients = List.of(context().connect(), context().connect(), context().connect());
    AtomicInteger holderCount = new AtomicInteger();
    AtomicBoolean written = new AtomicBoolean();
    List<TestThread<Boolean>> readers = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      Locker shared = clients.get(i % 2).on(NAME).read();
      readers.add(
          TestThread.startRunning(() -> {
            while (!written.get()) {
              shared.withLock(
                  TEST_TIMEOUT,
                  lease -> {
                    holderCount.incrementAndGet();
                    sleepFor(Duration.ofMillis(10));
                    return holderCount.decrementAndGet();
                  });
            }
          }));
    }
    try {
      for (int round = 0; round < 6; round++) {
        waitUntil(() -> holderCount.get() > 1);
        try (Lease writer = acquireLock(clients.get(round % 3))) {
          assertHoldsFor(Duration.ofMillis(20), () -> assertThat(holderCount).hasValue(0));
          writer.ensureValid();
        }
      }
    } finally {
      written.set(true);
    }
    readers.forEach(Await::awaitResult);
  }

  private static Lease acquireReadLock(Baton client, Duration wait) {
    return client.on(NAME).read().acquire(wait);
  }
}
