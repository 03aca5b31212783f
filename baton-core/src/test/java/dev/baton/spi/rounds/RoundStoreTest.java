package dev.baton.spi.rounds;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Holder;
import dev.baton.StoreUnavailableException;
import dev.baton.spi.LockStore;
import dev.baton.spi.Mode;
import dev.baton.spi.RecordingListener;
import dev.baton.spi.Request;
import dev.baton.spi.RequestHandle;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.Validity;
import dev.baton.spi.VersionedRecord;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class RoundStoreTest {
  private static final Duration TEST_TIMEOUT = Duration.ofSeconds(20);

  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final FakeServer server = new FakeServer();
  private volatile RoundStore store;

  @AfterEach
  void closeStore() {
    server.lockedNames.clear();
    store.close();
    timer.shutdownNow();
  }

  @Test
  void workerThatTimesOutDuringCloseIsNotReplaced() throws Exception {
    CompletableFuture<Boolean> opened = new CompletableFuture<>();
    CompletableFuture<Boolean> closed = new CompletableFuture<>();
    CountDownLatch connects = new CountDownLatch(2);
    Backend unresponsive =
        new FakeServer() {
          @Override
          public Link connect(Duration timeout) throws InterruptedException {
            connects.countDown();
            new CountDownLatch(1).await();
            return this;
          }

          // Runs on the timer, after it has stopped the worker and before it starts the next.
          @Override
          public StoreUnavailableException translateFailure(Throwable failure) {
            opened.join();
            store.close();
            closed.complete(true);
            return super.translateFailure(failure);
          }
        };
    open(unresponsive, Duration.ofSeconds(1), Duration.ofMillis(50));
    opened.complete(true);

    assertThat(closed).succeedsWithin(TEST_TIMEOUT);
    assertThat(connects.await(500, TimeUnit.MILLISECONDS)).as("a second connect").isFalse();
  }

  @Test
  void queryThatAlwaysBreaksItsLinkFailsAlone() throws InterruptedException {
    openAndAwaitReady();
    server.listFailure = new IOException("reply too large");

    CompletableFuture<?> list = store.execute(new StoreQuery.ListLocks("", ""));
    CompletableFuture<?> health = store.checkAvailability();
    RecordingListener unrelated = new RecordingListener();
    request("a", unrelated);

    assertThat(unrelated.grant).succeedsWithin(TEST_TIMEOUT);
    assertThat(health).succeedsWithin(TEST_TIMEOUT);
    assertThat(list).isCompletedExceptionally();
  }

  @Test
  void queryThatThrowsIllegalStateExceptionFailsWithoutReconnect() throws InterruptedException {
    openAndAwaitReady();
    server.listFailure = new IllegalStateException("reply too large");

    CompletableFuture<?> list = store.execute(new StoreQuery.ListLocks("", ""));
    store.flush();

    assertThat(list)
        .failsWithin(TEST_TIMEOUT)
        .withThrowableThat()
        .havingCause()
        .isInstanceOf(StoreUnavailableException.class);
    assertThat(server.connectCount).hasValue(1);
  }

  @Test
  void contendedNameBlocksNeitherReleasesNorOtherNames() throws InterruptedException {
    openAndAwaitReady();
    RecordingListener held = new RecordingListener();
    RequestHandle handle = request("held", held);
    assertThat(held.grant).succeedsWithin(TEST_TIMEOUT);

    server.lockedNames.add("contended");
    RecordingListener contended = new RecordingListener();
    RecordingListener unrelated = new RecordingListener();
    store.request(new Request("contended", Mode.EXCLUSIVE, 1, true), contended);
    CompletableFuture<?> release = handle.release();
    request("unrelated", unrelated);

    assertThat(release).succeedsWithin(TEST_TIMEOUT);
    assertThat(unrelated.grant).succeedsWithin(TEST_TIMEOUT);
    assertThat(contended.events).isEmpty();
    server.lockedNames.clear();
    assertThat(contended.grant).succeedsWithin(TEST_TIMEOUT);
  }

  @Test
  void grantWhoseListenerRunsOutOfMemoryIsDeliveredAgain() throws InterruptedException {
    openAndAwaitReady();
    AtomicBoolean hasFailed = new AtomicBoolean();
    RecordingListener listener =
        new RecordingListener() {
          @Override
          public void granted(long firstToken, Validity validity) {
            if (!hasFailed.getAndSet(true)) {
              throw new OutOfMemoryError("injected");
            }
            super.granted(firstToken, validity);
          }
        };
    request("a", listener);

    assertThat(listener.grant).succeedsWithin(TEST_TIMEOUT);
  }

  private void openAndAwaitReady() throws InterruptedException {
    open(server, Duration.ofMinutes(1), TEST_TIMEOUT.multipliedBy(2));
    store.awaitReady();
  }

  private void open(Backend backend, Duration lease, Duration storeTimeout) {
    StoreSettings settings = new StoreSettings("test:", "baton", lease, storeTimeout, null);
    store = new RoundStore(settings, timer, _ -> backend);
  }

  private RequestHandle request(String name, Request.Listener listener) {
    RequestHandle handle = store.request(new Request(name, Mode.EXCLUSIVE, 1, false), listener);
    store.flush();
    return handle;
  }

  /** Grants every request, and rolls back each call that has one of {@link #lockedNames}. */
  private static class FakeServer implements Backend, Link {
    final Set<String> lockedNames = ConcurrentHashMap.newKeySet();
    final AtomicInteger connectCount = new AtomicInteger();
    volatile Exception listFailure;

    @Override
    public Link connect(Duration timeout) throws InterruptedException {
      connectCount.incrementAndGet();
      return this;
    }

    @Override
    public StoreUnavailableException translateFailure(Throwable failure) {
      return new StoreUnavailableException("failed", Duration.ZERO, failure);
    }

    @Override
    public boolean meansCrowded(Throwable failure) {
      return failure instanceof TimeoutException;
    }

    @Override
    public Duration join(String sessionId) {
      return Duration.ofHours(1);
    }

    @Override
    public void apply(String sessionId, List<Change> changes, EventListener listener)
        throws TimeoutException {
      if (changes.stream().map(Change::name).anyMatch(lockedNames::contains)) {
        throw new TimeoutException("lock wait timeout");
      }
      changes.stream()
          .filter(Change::isAcquire)
          .forEach(change -> listener.granted(change.id(), 1));
    }

    @Override
    public LockStore.Page list(String prefix, String cursor) throws Exception {
      throw listFailure;
    }

    @Override
    public Map<String, List<Holder>> inspect(Set<String> names) {
      return Map.of();
    }

    @Override
    public boolean revoke(String name, long token) {
      return false;
    }

    @Override
    public Optional<VersionedRecord> readRecord(String name) {
      return Optional.empty();
    }

    @Override
    public boolean writeRecord(String name, long version, String text, Duration retention) {
      return true;
    }

    @Override
    public void renew(String sessionId, EventListener listener) {}

    @Override
    public void poll(String sessionId, EventListener listener) {}

    @Override
    public void removeSession(String sessionId) {}

    @Override
    public void abort() {}

    @Override
    public void close() {}
  }
}
