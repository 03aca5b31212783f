package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.pollWithin;
import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Await.waitUntilAsserted;
import static dev.baton.testkit.Timeouts.SHORT_HEARTBEAT;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static dev.baton.testkit.Timeouts.TIMING_TOLERANCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.baton.Baton;
import dev.baton.Holder;
import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.LockState;
import dev.baton.testkit.Await;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Listing locks, and breaking them. */
interface AdminContract extends Contract {
  @Test
  default void breakWithStaleTokenDoesNotAffectLocalSuccessor() {
    Baton client = context().connect();
    Lease first = acquireLock(client);
    CompletableFuture<Lease> longHolder = client.acquireAsync(NAME, TEST_TIMEOUT);
    CompletableFuture<Lease> successor = client.acquireAsync(NAME, TEST_TIMEOUT);
    first.close();
    long token = awaitResult(longHolder).token();
    sleepFor(SHORT_WAIT.multipliedBy(2));
    awaitResult(longHolder).close();
    assertThat(awaitResult(successor).isValid()).isTrue();
    assertThat(client.breakLock(NAME, token)).isFalse();
  }

  @Test
  default void listShowsHoldersAndWaiters() {
    Baton client = context().connect();
    Baton admin = context().connect();
    assertThat(admin.list("")).isEmpty();
    long startNanos = System.nanoTime();
    Lease held = acquireLock(client);
    assertWaiting(
        admin,
        enqueueWaiter(context().connect().on(NAME), admin),
        enqueueWaiter(context().connect().on(NAME).read(), admin));
    Lease older = client.on("shared").read().acquire(TEST_TIMEOUT);
    sleepFor(SHORT_WAIT);
    Lease newer = admin.on("shared").read().acquire(TEST_TIMEOUT);
    context().connect(builder -> builder.namespace("elsewhere")).acquire("stock:43", TEST_TIMEOUT);

    // The nodes of a quorum store the final token shortly after the grant.
    waitUntilAsserted(() ->
        assertThat(admin.list("s").stream().flatMap(lock -> lock.holders().stream()))
            .extracting(Holder::mode, Holder::token)
            .containsExactly(
                tuple("read", older.token()),
                tuple("read", newer.token()),
                tuple("exclusive", held.token())));
    assertThat(admin.list(""))
        .extracting(LockState::name, LockState::waiters)
        .containsExactly(tuple("shared", 0), tuple(NAME, 2));
    Holder holder = getHolders(admin, NAME).get(0);
    assertThat(holder.host()).isNotBlank();
    assertThat(holder.pid()).isEqualTo(ProcessHandle.current().pid());
    assertThat(holder.age())
        .isBetween(
            SHORT_WAIT.dividedBy(2),
            Duration.ofNanos(System.nanoTime() - startNanos).plus(SHORT_WAIT));
    if (supportsSemaphores()) {
      client.on("pool").permits(2, 10).acquire(TEST_TIMEOUT);
      assertThat(getHolders(admin, "pool")).extracting(Holder::mode).containsExactly("2of10");
    }
  }

  @Test
  default void listMatchesPrefixLiterallyAndReturnsEachLockOnce() {
    Baton client = context().connect();
    List<String> specialNames =
        List.of("a*", "a?", "a[b]", "a\\", "a%", "a_", "a/", "a;\n", "aé", "Ab", "ab");
    List<String> numberedNames = IntStream.range(0, 2500).mapToObj(i -> "n" + i).sorted().toList();
    Stream.concat(specialNames.stream(), numberedNames.stream())
        .map(name -> client.acquireAsync(name, TEST_TIMEOUT))
        .toList()
        .forEach(Await::awaitResult);
    Baton admin = context().connect();
    for (String name : specialNames) {
      assertThat(admin.list(name)).extracting(LockState::name).containsExactly(name);
    }
    assertThat(admin.list("n").stream().map(LockState::name).toList()).isEqualTo(numberedNames);
  }

  @Test
  default void breakNotifiesHolderBeforeNextGrantAndEndsOnlyThatGrant() {
    Baton client = context().connect();
    Baton admin = context().connect();
    long staleToken = client.withLock(NAME, TEST_TIMEOUT, Lease::token);
    Lease held = acquireLock(client);
    Lease unrelated = client.acquire("unrelated", TEST_TIMEOUT);
    AtomicInteger lossCount = new AtomicInteger();
    held.onLost(() -> {
      sleepFor(SHORT_WAIT);
      lossCount.incrementAndGet();
    });
    CompletableFuture<Lease> next = enqueueWaiter(context().connect());
    CompletableFuture<Boolean> notifiedFirst =
        next.thenApply(lease -> lossCount.get() == 1 && !held.isValid());

    assertThat(admin.breakLock(NAME, staleToken)).isFalse();
    assertThat(admin.breakLock(NAME, held.token() + 1_000_000_000)).isFalse();
    assertThat(admin.breakLock("free", held.token())).isFalse();
    assertWaiting(admin, next);
    waitUntil(() -> getHolders(admin, NAME).get(0).token() == held.token());
    assertThat(admin.breakLock(NAME, held.token())).isTrue();

    assertThat(awaitResult(notifiedFirst)).isTrue();
    assertThat(admin.breakLock(NAME, held.token())).isFalse();
    assertThatThrownBy(held::close).isInstanceOf(LockLostException.class);
    assertHeld(admin);
    assertThat(awaitResult(next).token()).isGreaterThan(held.token());
    assertThat(awaitResult(next).release()).isTrue();
    assertThat(unrelated.release()).isTrue();
    assertThat(acquireLock(client).release()).isTrue();
  }

  @Test
  default void breakEndsOneReaderEvenIfItsCallbackBlocks() {
    context().useShortLease();
    Baton admin = context().connect();
    Lease otherReader = context().connect().on(NAME).read().acquire(TEST_TIMEOUT);
    Lease broken = context().connect().on(NAME).read().acquire(TEST_TIMEOUT);
    CompletableFuture<Boolean> testEnded = new CompletableFuture<>();
    context().register(() -> testEnded.complete(true));
    broken.onLost(testEnded::join);
    CompletableFuture<Lease> writer = enqueueWaiter(context().connect().on(NAME), admin);

    waitUntil(() ->
        getHolders(admin, NAME).stream().anyMatch(holder -> holder.token() == broken.token()));
    assertThat(admin.breakLock(NAME, broken.token())).isTrue();
    pollWithin(SHORT_HEARTBEAT.plus(TIMING_TOLERANCE)).until(() -> !broken.isValid());
    waitUntil(() -> getHolders(admin, NAME).size() == 1);
    assertWaiting(admin, writer);
    assertThat(otherReader.release()).isTrue();
    assertThat(awaitResult(writer).token()).isGreaterThan(broken.token());
  }
}
