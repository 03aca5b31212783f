package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static dev.baton.testkit.Timeouts.TIMING_TOLERANCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.ProxiedConnection;
import dev.baton.testkit.conformance.ChildJvmClient.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A network partition that drops packets and resets no connection. */
interface PartitionContract extends ServerContract {
  enum Direction {
    BOTH_WAYS,
    TO_THE_STORE,
    FROM_THE_STORE
  }

  @ParameterizedTest
  @EnumSource
  default void partitionedHolderIsInvalidBeforeTheNextGrant(Direction direction) {
    context().useShortLease();
    FaultProxy proxy = startProxy();
    Baton holder = connectThrough(proxy);
    Lease lease = acquireLock(holder);
    AtomicInteger losses = countLosses(lease);
    CompletableFuture<Lease> next = enqueueWaiter(context().connect());
    CompletableFuture<Boolean> validAtNextGrant = next.thenApply(granted -> lease.isValid());
    switch (direction) {
      case BOTH_WAYS -> proxy.partition();
      case TO_THE_STORE -> proxy.blockRequests();
      case FROM_THE_STORE -> proxy.blockReplies();
    }
    assertThat(awaitResult(validAtNextGrant)).isFalse();
    waitUntil(() -> losses.get() > 0);

    proxy.heal();
    holder.acquire("after the partition", TEST_TIMEOUT).close();
    assertThatThrownBy(lease::close).isInstanceOf(LockLostException.class);
    assertHeld(holder);
    awaitResult(next).close();
    assertThat(acquireLock(holder).token()).isGreaterThan(awaitResult(next).token());
    assertThat(losses).hasValue(1);
  }

  @Test
  default void holderReplacesUnresponsiveConnectionsAndKeepsItsLock() {
    context().useShortLease();
    FaultProxy proxy = startProxy();
    Lease lease = acquireLock(connectThrough(proxy));
    CompletableFuture<Lease> next = enqueueWaiter(context().connect());
    proxy.connections().forEach(ProxiedConnection::partition);
    assertHoldsFor(SHORT_LEASE.plus(TIMING_TOLERANCE), lease::ensureValid);
    assertThat(next).isNotDone();
    lease.close();
    assertThat(awaitResult(next).isValid()).isTrue();
  }

  @Test
  @Tag(StoreConformance.EXPENSIVE)
  default void reconnectResolvesTheHostNameAgain(@TempDir Path directory) throws IOException {
    String hostsEntry = "127.0.0.1 store.test\n";
    Path hosts = Files.writeString(directory.resolve("hosts"), hostsEntry);
    FaultProxy proxy = startProxy();
    ChildJvmClient client =
        context()
            .register(
                new ChildJvmClient(
                    server().getProxiedUrl("store.test", proxy),
                    "-Djdk.net.hosts.file=" + hosts,
                    "-Dsun.net.inetaddr.ttl=0",
                    "-Dsun.net.inetaddr.negative.ttl=0"));
    assertThat(client.execute(Command.PROBE)).isEqualTo("true");

    // The old address still works, so a client that cached it would connect.
    Files.writeString(hosts, "");
    proxy.connections().forEach(ProxiedConnection::partition);
    assertThat(client.execute(Command.PROBE)).isEqualTo("false");

    Files.writeString(hosts, hostsEntry);
    waitUntil(() -> client.execute(Command.PROBE).equals("true"));
  }

  @Test
  @ResourceLock("java.util.concurrent.ForkJoinPool.commonPool")
  @Tag(StoreConformance.EXPENSIVE)
  default void heartbeatsContinueWhileCallbacksBlockAndCommonPoolIsFull() {
    context().useShortLease();
    // A latch, because waiting for a future would make the pool add a thread.
    CountDownLatch unblock = new CountDownLatch(1);
    context().register(unblock::countDown);
    AtomicInteger blockedCount = new AtomicInteger();
    Runnable block =
        () -> {
          blockedCount.incrementAndGet();
          try {
            unblock.await();
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          }
        };
    int poolSize = ForkJoinPool.getCommonPoolParallelism();
    IntStream.range(0, poolSize).forEach(i -> ForkJoinPool.commonPool().execute(block));

    FaultProxy proxy = startProxy();
    Baton client = connectThrough(proxy);
    Lease expiring = client.acquire("expiring", TEST_TIMEOUT);
    expiring.onLost(() -> {
      throw new IllegalStateException("This callback fails on purpose");
    });
    expiring.onLost(block);
    AtomicInteger lastCallback = countLosses(expiring);
    proxy.partition();
    waitUntil(() -> blockedCount.get() == poolSize + 1 && lastCallback.get() == 1);

    proxy.heal();
    Lease lease = awaitResult(client.acquireAsync(NAME, TEST_TIMEOUT));
    assertHoldsFor(SHORT_LEASE.plus(TIMING_TOLERANCE), lease::ensureValid);
    assertHeld(context().connect());
  }
}
