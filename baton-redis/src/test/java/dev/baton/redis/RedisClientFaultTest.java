package dev.baton.redis;

import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.testkit.ChildJvm;
import dev.baton.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Faults in and around the client that last longer than one call. */
@Execution(ExecutionMode.CONCURRENT)
class RedisClientFaultTest {

  @Test
  void waiterIsGrantedAtEndOfWaitIfGrantMessageIsLost() throws Exception {
    try (RedisServer redis = RedisServer.start();
        Clients clients = new Clients()) {
      // The holder may not publish, but the waiter is subscribed and so does not poll.
      redis.call("ACL", "SETUSER", "nochannels", "on", ">pw", "~*", "+@all", "resetchannels");
      String address = "127.0.0.1:" + redis.port() + "?grace=0";
      Baton holder = clients.connect("redis://nochannels:pw@" + address);
      Baton waiter =
          clients.connect(Clients.builder("redis://" + address).lease(Duration.ofSeconds(10)));
      for (int round = 0; round < 5; round++) {
        Lease held = holder.acquire("job", TEST_TIMEOUT);
        CompletableFuture<Lease> nextGrant = waiter.acquireAsync("job", Duration.ofMillis(500));
        assertThat(waiter.tryAcquire("job")).isEmpty();
        held.close();
        nextGrant.get().close();
      }
    }
  }

  @Test
  void laterGrantMessageDoesNotHideLostOne() {
    try (RedisServer redis = RedisServer.start();
        Clients clients = new Clients()) {
      redis.call("ACL", "SETUSER", "nochannels", "on", ">pw", "~*", "+@all", "resetchannels");
      String address = "127.0.0.1:" + redis.port() + "?grace=0";
      Lease heldWithoutPublish =
          clients.connect("redis://nochannels:pw@" + address).acquire("a", TEST_TIMEOUT);
      Lease heldWithPublish = clients.connect("redis://" + address).acquire("b", TEST_TIMEOUT);
      Baton waiter =
          clients.connect(Clients.builder("redis://" + address).lease(Duration.ofSeconds(10)));
      CompletableFuture<Lease> grantWithoutMessage = waiter.acquireAsync("a", Duration.ofHours(1));
      CompletableFuture<Lease> grantWithMessage = waiter.acquireAsync("b", Duration.ofHours(1));
      assertThat(waiter.tryAcquire("b")).isEmpty();

      heldWithoutPublish.close();
      heldWithPublish.close();

      assertThat(grantWithMessage).succeedsWithin(TEST_TIMEOUT);
      assertThat(grantWithoutMessage).succeedsWithin(TEST_TIMEOUT);
    }
  }

  @Test
  void waiterIsGrantedAfterUndetectedRestart() {
    try (RedisServer redis =
            RedisServer.start("--user", "nochannels", "on", ">pw", "~*", "+@all", "resetchannels");
        Clients clients = new Clients()) {
      String url =
          "redis://nochannels:pw@127.0.0.1:" + redis.port() + "?grace=0&restartCheck=false";
      Baton holder = clients.connect(Clients.builder(url).lease(Duration.ofSeconds(30)));
      Baton waiter = clients.connect(Clients.builder(url).lease(Duration.ofSeconds(30)));
      redis.call("SAVE");
      handOver(holder, waiter);
      handOver(holder, waiter);

      redis.kill();
      redis.restart();

      handOver(holder, waiter);
    }
  }

  private static void handOver(Baton holder, Baton waiter) {
    Lease held = holder.acquire("job", TEST_TIMEOUT);
    waiter.acquire("connected", TEST_TIMEOUT).close();
    CompletableFuture<Lease> nextGrant = waiter.acquireAsync("job", Duration.ofHours(1));
    assertThat(waiter.tryAcquire("job")).isEmpty();
    held.close();
    assertThat(nextGrant).succeedsWithin(TEST_TIMEOUT).actual().close();
  }

  @Test
  void clientRecoversFromFullHeap() throws Exception {
    try (RedisServer redis = RedisServer.start();
        ChildJvm child =
            ChildJvm.start(FullHeap.class, List.of("-Xmx32m"), redis.url() + "?grace=0")) {
      assertThat(child.nextLine(Duration.ofSeconds(60))).isEqualTo("loss notified");
      assertThat(child.nextLine(Duration.ofSeconds(60))).isEqualTo("granted again");
    }
  }

  /** Keeps its heap full for longer than its lease, then frees it. */
  static final class FullHeap {
    private static List<Object> allocations = new ArrayList<>(10_000);

    public static void main(String[] args) throws Exception {
      try (Baton baton = Clients.builder(args[0]).connect()) {
        CountDownLatch lost = new CountDownLatch(1);
        Lease lease = baton.acquire("job", TEST_TIMEOUT);
        lease.onLost(lost::countDown);
        Thread.sleep(1000);
        for (int size = 1 << 20; lease.isValid(); ) {
          try {
            allocations.add(new byte[size]);
          } catch (OutOfMemoryError _) {
            size /= 2;
          }
        }
        allocations = null;
        lost.await();
        System.out.println("loss notified");
        baton.acquire("job", TEST_TIMEOUT).close();
        System.out.println("granted again");
      }
    }
  }
}
