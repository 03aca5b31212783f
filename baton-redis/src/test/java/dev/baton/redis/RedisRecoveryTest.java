package dev.baton.redis;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.Holder;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.ProxiedConnection;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.ResourceStack;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPubSub;

/** One Redis that loses its data, its memory or its scripts. */
@Timeout(120)
@Execution(ExecutionMode.CONCURRENT)
class RedisRecoveryTest {
  private static final String HASH = "baton:locks";
  private static final String NAME = "stock";

  @RegisterExtension final ResourceStack resources = new ResourceStack();

  private final RedisServer redis = resources.register(RedisServer.start());
  private final FaultProxy proxy = resources.register(FaultProxy.to(redis.port()));
  private final String proxiedUrl = "redis://127.0.0.1:" + proxy.port();
  private final Clients clients = resources.register(new Clients());

  @BeforeEach
  void skipFirstGrace() {
    Servers.skipFirstGrace(redis.url(), List.of(redis));
  }

  @Test
  @DisplayName("the holder keeps its lock through an empty restart")
  void holderKeepsLockThroughEmptyRestart() {
    assertHolderKeepsItsLock(redis::restart);
  }

  @Test
  @DisplayName("the holder keeps its lock through two flushes in a row")
  void holderKeepsLockThroughTwoFlushes() {
    assertHolderKeepsItsLock(() -> {
      redis.call("FLUSHALL");
      waitUntil(() -> !listFields("lock:").isEmpty());
      redis.call("FLUSHALL");
    });
  }

  @Test
  @DisplayName("a snapshot from before the grant does not free the lock")
  void holderKeepsLockThroughRestartFromOldSnapshot() {
    Baton holder = clients.connect(proxiedUrl);
    Baton competitor = clients.connect(redis.url());
    redis.call("SAVE");
    Lease held = holder.acquire(NAME, TEST_TIMEOUT);

    // The competitor reaches the restarted server first.
    proxy.partition();
    redis.restart();
    CompletableFuture<Lease> nextGrant = competitor.acquireAsync(NAME, TEST_TIMEOUT);
    waitUntil(
        () -> nextGrant.isDone() || redis.call("INFO", "commandstats").toString().contains("hset"));
    proxy.heal();

    assertHeldUntilReleased(held, competitor, nextGrant);
  }

  @Test
  @DisplayName("a snapshot does not bring back a lock that was released since")
  void oldSnapshotDoesNotRestoreReleasedLock() {
    Baton baton = clients.connect(redis.url());
    Lease released = baton.acquire(NAME, TEST_TIMEOUT);
    redis.call("SAVE");
    released.close();
    long lastToken = baton.withLock(NAME, TEST_TIMEOUT, Lease::token);

    redis.restart();

    assertThat(clients.connect(redis.url()).acquire(NAME, TEST_TIMEOUT).token())
        .isGreaterThan(lastToken);
  }

  @Test
  @DisplayName("older state that is put into the running server does not free the lock")
  void holderKeepsLockThroughRollback() {
    Baton holder = clients.connect(redis.url());
    Baton competitor = clients.connect(redis.url());
    competitor.acquire("released", TEST_TIMEOUT).close();
    Lease released = holder.acquire("released", TEST_TIMEOUT);
    redis.call("COPY", HASH, "backup");
    released.close();
    Lease held = holder.acquire(NAME, TEST_TIMEOUT);
    assertThat(competitor.tryAcquire(NAME)).isEmpty();

    redis.call("COPY", "backup", HASH, "REPLACE");

    assertHeldUntilReleased(held, competitor, competitor.acquireAsync(NAME, TEST_TIMEOUT));
    competitor.acquire("released", TEST_TIMEOUT).close();
  }

  @Test
  @DisplayName("a writable replica grants nothing")
  void writableReplicaGrantsNothing() {
    Baton baton = clients.connect(redis.url());
    RedisServer primary = resources.register(RedisServer.start());
    // It cannot log in, so it keeps its data and its replication id, like one that is partitioned.
    primary.call("CONFIG", "SET", "requirepass", "unknown");
    redis.call("CONFIG", "SET", "replica-read-only", "no");

    redis.call("REPLICAOF", "127.0.0.1", String.valueOf(primary.port()));

    assertThatThrownBy(() -> baton.tryAcquire(NAME))
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContaining("replica");
    assertThat(listFields("lock:")).isEmpty();
  }

  /** Without notifications, a round takes half a heartbeat or more, and the rounds time out. */
  @Test
  @Timeout(30)
  @DisplayName("idle clients report and sponsor when they are notified")
  void idleClientsReactToNotifications() {
    BatonBuilder builder = Clients.builder(redis.url()).lease(Duration.ofMinutes(5));
    Baton active = clients.connect(builder);
    Lease held = clients.connect(builder).acquire(NAME, TEST_TIMEOUT);

    for (int round = 0; round < 100; round++) {
      redis.call("FLUSHALL");
      active.acquire("after the grace", TEST_TIMEOUT).close();
    }
    for (int round = 0; round < 100; round++) {
      builder.connect().close();
    }

    assertThat(held.isValid()).isTrue();
  }

  @Test
  void closeNotifiesAllClients() {
    Baton closing = clients.connect(redis.url());
    CompletableFuture<String> notification = new CompletableFuture<>();
    try (Jedis jedis = new Jedis("127.0.0.1", redis.port())) {
      jedis.subscribe(
          new JedisPubSub() {
            @Override
            public void onSubscribe(String channel, int channelCount) {
              closing.close();
              redis.call("PUBLISH", channel, "no notification");
            }

            @Override
            public void onMessage(String channel, String message) {
              notification.complete(message);
              unsubscribe();
            }
          },
          HASH + ":all");
    }

    assertThat(notification).isCompletedWithValue("removal");
  }

  @Test
  @DisplayName("a client that has skipped a job restores its record after a flush")
  void jobRecordIsRestoredAfterFlush() {
    Baton runner = clients.connect(redis.url());
    JobRecords records = new JobRecords(runner, 100);
    Baton skipper = clients.connect(redis.url());
    records.assertKept(skipper);
    runner.close();

    redis.call("FLUSHALL");

    records.assertKept(clients.connect(redis.url()));
  }

  @Test
  void jobRecordIsKeptThroughRestartFromSnapshot() {
    Baton baton = clients.connect(redis.url());
    JobRecords records = new JobRecords(baton, 1);
    baton.close();
    redis.call("SAVE");

    redis.restart();

    records.assertKept(clients.connect(redis.url()));
  }

  @Test
  @DisplayName("readers and permits are reclaimed after a flush")
  void sharedGrantsAreReclaimed() {
    List<Lease> held = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      Baton holder = clients.connect(redis.url());
      held.add(holder.on(NAME).read().acquire(TEST_TIMEOUT));
      held.add(holder.on("pool").permits(2, 5).acquire(TEST_TIMEOUT));
    }
    Baton competitor = clients.connect(redis.url());

    redis.call("FLUSHALL");
    competitor.acquire("after the grace", TEST_TIMEOUT).close();

    assertThat(competitor.list("").stream().flatMap(lock -> lock.holders().stream()))
        .extracting(Holder::mode)
        .containsExactly("2of5", "2of5", "read", "read");
    assertThat(competitor.tryAcquire(NAME)).isEmpty();
    assertThat(competitor.on("pool").permits(2, 5).tryAcquire()).isEmpty();
    competitor.on("pool").permits(1, 5).acquire(Duration.ZERO).close();
    held.forEach(Lease::close);
    long token = competitor.on(NAME, "pool").acquire(Duration.ZERO).of(NAME).token();
    assertThat(token).isGreaterThan(Math.max(held.get(0).token(), held.get(2).token()));
  }

  @Test
  @DisplayName("a grant message from the old epoch is ignored")
  void grantMessageFromOldEpochIsIgnored() {
    // Long enough that the partitioned connections are not replaced during the setup.
    Duration lease = Duration.ofSeconds(4);
    Baton first = clients.connect(Clients.builder(redis.url()).lease(lease));
    Baton waiter = clients.connect(Clients.builder(proxiedUrl).lease(lease));
    FaultProxy missingMemberProxy = resources.register(FaultProxy.to(redis.port()));
    clients.connect(Clients.builder("redis://127.0.0.1:" + missingMemberProxy.port()).lease(lease));
    Lease held = first.acquire(NAME, TEST_TIMEOUT);
    Lease reclaimed = waiter.acquire("reclaimed", TEST_TIMEOUT);
    CompletableFuture<Lease> nextGrant = enqueueAndAwaitStored(waiter);
    waitUntil(() -> proxy.connections().stream().anyMatch(RedisRecoveryTest::isSubscription));

    List<ProxiedConnection> partitioned = proxy.connections();
    partitioned.forEach(ProxiedConnection::partition);
    held.close();
    // A member that does not report makes the grace period last long enough to observe.
    missingMemberProxy.close();
    long lostAtNanos = System.nanoTime();
    redis.call("FLUSHALL");
    partitioned.stream()
        .filter(connection -> !isSubscription(connection))
        .forEach(ProxiedConnection::reset);
    waitUntil(() -> listFields("lock:").contains("lock:reclaimed"));
    proxy.heal();

    assertThat(nextGrant.join().token()).isGreaterThan(held.token());
    assertThat(getElapsedSince(lostAtNanos))
        .as("time until the grant")
        .isGreaterThan(lease.minusMillis(50));
    assertThat(reclaimed.isValid()).isTrue();
  }

  @Test
  @DisplayName("a heartbeat that is acknowledged before the reclaim extends nothing")
  void heartbeatBeforeReclaimDoesNotExtendLease() {
    Duration lease = Duration.ofSeconds(4);
    Lease held =
        clients.connect(Clients.builder(proxiedUrl).lease(lease)).acquire(NAME, TEST_TIMEOUT);
    proxy.partition();
    long partitionedAtNanos = System.nanoTime();
    waitUntil(() -> getElapsedSince(partitionedAtNanos).compareTo(lease.dividedBy(4)) > 0);

    redis.call("FLUSHALL");
    redis.suspend();
    proxy.reset();
    proxy.heal();
    partitionAfterSessionJoinsNewEpoch();
    redis.resume();

    waitUntil(() -> getElapsedSince(partitionedAtNanos).compareTo(lease) > 0);
    assertThat(held.isValid()).as("valid a lease after the old epoch's last heartbeat").isFalse();
    assertThat(listFields("session:")).as("sessions in the new epoch").hasSize(1);
    assertThat(listFields("lock:")).as("reclaimed locks").isEmpty();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The test reads the outcome from Redis.
  private void partitionAfterSessionJoinsNewEpoch() {
    proxy.dropNextReply(connection -> {
      partitionAfterSessionJoinsNewEpoch();
      if (!listFields("session:").isEmpty()) {
        proxy.blockRequests();
      }
    });
  }

  @DisplayName("the holder keeps its lock while a cache fills Redis")
  @ParameterizedTest(name = "{0}")
  @ValueSource(
      strings = {
        "noeviction",
        "volatile-lru",
        "volatile-lfu",
        "volatile-random",
        "volatile-ttl",
        "allkeys-lru",
        "allkeys-lfu",
        "allkeys-random"
      })
  void holderKeepsLockThroughEviction(String policy) {
    redis.call("CONFIG", "SET", "maxmemory-policy", policy);
    assertHolderKeepsItsLock(() -> {
      String fill = "for i = 1, 2000 do redis.call('SET', 'cache:' .. i, ARGV[1], 'EX', 600) end";
      redis.call("EVAL", fill, "0", "x".repeat(1000));
      // A limit of 1 byte evicts every key that the policy allows.
      redis.call("CONFIG", "SET", "maxmemory", "1");
      if (!policy.equals("noeviction")) {
        waitUntil(() -> redis.call("KEYS", "cache:*").equals(List.of()));
      }
      assertThatThrownBy(() -> redis.call("SET", "cache:more", "x")).hasMessageContaining("OOM");
      redis.call("CONFIG", "SET", "maxmemory", "0");
    });
  }

  @Test
  @DisplayName("out of memory, heartbeats and releases still work")
  void heartbeatsAndReleasesWorkAtMaxMemory() {
    Baton baton = clients.connect(redis.url() + "?grace=0");
    Lease held = baton.acquire(NAME, TEST_TIMEOUT);

    redis.call("CONFIG", "SET", "maxmemory", "1");

    assertThatThrownBy(() -> redis.call("SET", "cache", "x")).hasMessageContaining("OOM");
    assertHoldsFor(
        SHORT_LEASE.multipliedBy(3).dividedBy(2), () -> assertThat(held.isValid()).isTrue());
    held.close();
    assertThat(listFields("lock:")).isEmpty();
  }

  @Test
  @DisplayName("a flushed script cache fails no call")
  void scriptCacheFlushIsTransparent() {
    String url = redis.url() + "?grace=0";
    Baton competitor = clients.connect(url);
    Lease held = clients.connect(url).acquire(NAME, TEST_TIMEOUT);

    redis.call("SCRIPT", "FLUSH");
    assertThat(competitor.tryAcquire(NAME)).isEmpty();
    redis.call("SCRIPT", "FLUSH");
    held.close();
    redis.call("SCRIPT", "FLUSH");
    assertThat(competitor.tryAcquire(NAME)).isPresent();
  }

  @Test
  void connectWaitsForTheGracePeriod() {
    redis.call("FLUSHALL");
    long startNanos = System.nanoTime();
    Baton baton = clients.connect(redis.url());

    assertThat(getElapsedSince(startNanos)).isGreaterThan(SHORT_LEASE.minusMillis(50));
    assertThat(baton.tryAcquire(NAME)).isPresent();
  }

  @Test
  void callsDuringGracePeriodReportRetryAfter() {
    // The grace period, which equals the lease, lasts until the test ends it.
    Duration lease = Duration.ofMinutes(5);
    Baton baton = clients.connect(Clients.builder(redis.url()).lease(lease));
    long flushedAtNanos = System.nanoTime();
    redis.call("FLUSHALL");

    for (ThrowingCallable call :
        List.<ThrowingCallable>of(
            () -> baton.tryAcquire(NAME), () -> baton.acquire(NAME, Duration.ofMillis(100)))) {
      Duration retryAfter =
          assertThatExceptionOfType(StoreUnavailableException.class)
              .isThrownBy(call)
              .actual()
              .retryAfter();
      assertThat(retryAfter)
          .isBetween(lease.minus(getElapsedSince(flushedAtNanos)).minusMillis(50), lease);
    }
    redis.call("HDEL", HASH, "grace");
    assertThat(baton.acquire(NAME, TEST_TIMEOUT).isValid()).isTrue();
  }

  @Test
  void connectIsRefusedIfAnyLeaseWouldExceedAnyGrace() {
    Baton existingClient = clients.connect(redis.url());

    for (Duration otherLease : List.of(SHORT_LEASE.multipliedBy(2), SHORT_LEASE.dividedBy(2))) {
      assertThatThrownBy(() -> clients.connect(Clients.builder(redis.url()).lease(otherLease)))
          .hasMessageContainingAll("lease", "grace", "every client");
    }
    assertThat(existingClient.tryAcquire(NAME)).isPresent();
  }

  private void assertHolderKeepsItsLock(Runnable fault) {
    Lease held = clients.connect(redis.url()).acquire(NAME, TEST_TIMEOUT);
    Baton competitor = clients.connect(redis.url());
    CompletableFuture<Lease> nextGrant = enqueueAndAwaitStored(competitor);

    fault.run();

    assertHeldUntilReleased(held, competitor, nextGrant);
  }

  private static void assertHeldUntilReleased(
      Lease held, Baton competitor, CompletableFuture<Lease> nextGrant) {
    competitor.acquire("after the grace", TEST_TIMEOUT).close();
    assertThat(nextGrant).isNotDone();
    assertThat(held.isValid()).isTrue();
    held.close();
    assertThat(nextGrant.join().token()).isGreaterThan(held.token());
  }

  /** Returns once Redis has the request in its queue. */
  private CompletableFuture<Lease> enqueueAndAwaitStored(Baton baton) {
    Object before = redis.call("HGET", HASH, "lock:" + NAME);
    CompletableFuture<Lease> nextGrant = baton.acquireAsync(NAME, TEST_TIMEOUT);
    waitUntil(() -> !before.equals(redis.call("HGET", HASH, "lock:" + NAME)));
    return nextGrant;
  }

  private List<String> listFields(String prefix) {
    return Servers.listFields(redis, prefix);
  }

  private static boolean isSubscription(ProxiedConnection connection) {
    return connection.getInitialBytes().contains("SUBSCRIBE");
  }

  private static Duration getElapsedSince(long startNanos) {
    return Duration.ofNanos(System.nanoTime() - startNanos);
  }
}
