package dev.baton;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TestStoreTest {
  private static final Duration TEST_TIMEOUT = Duration.ofSeconds(30);

  private final BlockingQueue<String> events = new LinkedBlockingQueue<>();
  private final TestStore store = TestStore.named("TestStoreTest");
  private final Baton baton =
      Baton.builder()
          .url(store.url())
          .listener(
              new LockListener() {
                @Override
                public void acquired(String name, Duration waited) {
                  events.add("acquired");
                  throw new IllegalStateException("Must not affect the caller");
                }

                @Override
                public void notAcquired(String name, Duration waited, RuntimeException failure) {
                  events.add(failure == null ? "busy" : failure.getClass().getSimpleName());
                }

                @Override
                public void released(String name, Duration held) {
                  events.add("released");
                }

                @Override
                public void lost(String name, Duration held) {
                  events.add("lost");
                }
              })
          .connect();

  @AfterEach
  void close() {
    baton.close();
    store.close();
  }

  @Test
  void holdElsewhereBlocksTheLockUntilItsLeaseIsClosed() {
    Lease elsewhere = store.holdElsewhere("a");
    assertThat(baton.tryAcquire("a")).isEmpty();
    assertThatThrownBy(() -> baton.acquire("a", Duration.ZERO))
        .isInstanceOf(LockTimeoutException.class);
    elsewhere.close();
    baton.acquire("a", Duration.ZERO).close();
    assertThat(events).containsExactly("busy", "LockTimeoutException", "acquired", "released");
  }

  @Test
  void loseLeaseNotifiesTheHolderAndReleasesTheLock() throws Exception {
    Lease lease = baton.acquire("a", TEST_TIMEOUT);
    CountDownLatch lossNotified = new CountDownLatch(1);
    lease.onLost(lossNotified::countDown);
    store.loseLease("a");
    assertThat(lease.isValid()).isFalse();
    assertThat(lossNotified.await(30, SECONDS)).isTrue();
    assertThat(store.holdElsewhere("a").token()).isGreaterThan(lease.token());
    assertThatThrownBy(lease::close).isInstanceOf(LockLostException.class);
    assertThat(events.take()).isEqualTo("acquired");
    assertThat(events.poll(30, SECONDS)).isEqualTo("lost");
    assertThatThrownBy(() -> store.loseLease("free")).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void takeAwayFailsCallsAndBringBackGrantsRemainingWaiters() throws Exception {
    Lease lease = baton.acquire("a", TEST_TIMEOUT);
    CompletableFuture<Lease> waiter = baton.acquireAsync("a", TEST_TIMEOUT);
    assertThat(baton.snapshot().holders())
        .extracting(Snapshot.Held::token)
        .containsExactly(lease.token());
    assertThat(baton.snapshot().waiters()).extracting(Snapshot.Waiting::name).containsExactly("a");

    store.takeAway();
    assertThat(lease.isValid()).isFalse();
    assertThatThrownBy(baton::checkStore).isInstanceOf(StoreUnavailableException.class);
    assertThatThrownBy(() -> baton.tryAcquire("b")).isInstanceOf(StoreUnavailableException.class);
    assertThatThrownBy(() -> baton.acquire("b", Duration.ZERO))
        .isInstanceOf(StoreUnavailableException.class);
    assertThat(waiter).isNotDone();

    store.bringBack();
    baton.checkStore();
    waiter.get(30, SECONDS).close();
  }
}
