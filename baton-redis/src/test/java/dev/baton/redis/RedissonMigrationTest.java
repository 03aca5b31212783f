package dev.baton.redis;

import static dev.baton.testkit.Await.waitUntilAsserted;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockTimeoutException;
import dev.baton.StoreUnavailableException;
import dev.baton.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

class RedissonMigrationTest {
  // Shared, because a Redisson client is slow to start and to shut down.
  @AutoClose private static final RedisServer redis = RedisServer.start();
  private static final RedissonClient oldNode = createRedisson();
  private static final RedissonClient newNodeRedisson = createRedisson();

  private final Clients clients = new Clients();
  private final RLock oldLock = oldNode.getLock("stock");
  private final String url = redis.url() + "?grace=0";
  private final Baton newNode =
      clients.connect(Clients.builder(url).alsoLock(newNodeRedisson::getLock));

  @AfterEach
  void resetServer() {
    clients.close();
    redis.call("FLUSHALL");
  }

  @AfterAll
  static void shutDownRedisson() {
    oldNode.shutdown(0, 1, SECONDS);
    newNodeRedisson.shutdown(0, 1, SECONDS);
  }

  @Test
  void oldAndNewNodesExcludeEachOther() throws Exception {
    assertThat(countOverlaps(oldLock, newNode.lock("stock"))).isZero();
  }

  @Test
  void oldAndNewNodesOverlapWithoutAlsoLock() throws Exception {
    assertThat(countOverlaps(oldLock, clients.connect(url).lock("stock"))).isPositive();
  }

  @Test
  void nodesWithAndWithoutAlsoLockExcludeEachOther() throws Exception {
    assertThat(countOverlaps(newNode.lock("stock"), clients.connect(url).lock("stock"))).isZero();
  }

  @Test
  void heldOldLockBlocksAcquireAndLeavesNoRequest() throws Exception {
    assertThat(oldLock.tryLock()).isTrue();
    assertThat(newNode.tryAcquire("stock")).isEmpty();
    assertThatThrownBy(() -> newNode.acquire("stock", Duration.ofMillis(250)))
        .isInstanceOf(LockTimeoutException.class)
        .hasMessageContaining("alsoLock");
    assertThat(redis.call("HEXISTS", "baton:locks", "lock:stock")).isEqualTo(0L);

    CompletableFuture<Lease> nextGrant = newNode.acquireAsync("stock", TEST_TIMEOUT);
    oldLock.unlock();
    Lease lease = nextGrant.get();
    assertThat(oldLock.tryLock()).isFalse();
    lease.close();
    assertThat(oldLock.isLocked()).isFalse();
  }

  @Test
  void freeLockIsGrantedWithZeroWait() {
    for (int i = 0; i < 50; i++) {
      try (Lease lease = newNode.acquire("stock", Duration.ZERO)) {
        assertThat(oldNode.getLock(lease.name()).isLocked()).isTrue();
      }
    }
  }

  @Test
  void cancelsLeaveNoOldLockWithoutAnOwner() throws Exception {
    for (int i = 0; i < 200; i++) {
      CompletableFuture<Lease> lease = newNode.acquireAsync("n" + i, TEST_TIMEOUT);
      Thread.sleep(i % 3);
      if (!lease.cancel(true)) {
        lease.get().close();
      }
    }
    waitUntilAsserted(() -> assertThat(redis.call("KEYS", "n*")).isEqualTo(List.of()));
  }

  @Test
  void failureOfOldLockIsReportedAsOutage() {
    redis.call("SET", "stock", "not Redisson's hash");
    assertThatThrownBy(() -> newNode.tryAcquire("stock"))
        .isInstanceOf(StoreUnavailableException.class);
    assertThatThrownBy(() -> newNode.acquire("stock", Duration.ofMillis(50)))
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContaining("alsoLock");
  }

  private static int countOverlaps(Lock first, Lock second) throws Exception {
    AtomicBoolean inCriticalSection = new AtomicBoolean();
    AtomicInteger overlapCount = new AtomicInteger();
    List<Callable<Boolean>> workers = new ArrayList<>();
    for (Lock lock : List.of(first, first, second, second)) {
      workers.add(() -> {
        for (int round = 0; round < 100; round++) {
          assertThat(lock.tryLock(30, SECONDS)).isTrue();
          try {
            overlapCount.addAndGet(inCriticalSection.getAndSet(true) ? 1 : 0);
            Thread.sleep(2);
            inCriticalSection.set(false);
          } finally {
            lock.unlock();
          }
        }
        return true;
      });
    }
    try (ExecutorService threads = Executors.newCachedThreadPool()) {
      for (Future<Boolean> worker : threads.invokeAll(workers)) {
        worker.get();
      }
    }
    return overlapCount.get();
  }

  private static RedissonClient createRedisson() {
    Config config = new Config();
    config.useSingleServer().setAddress(redis.url());
    return Redisson.create(config);
  }
}
