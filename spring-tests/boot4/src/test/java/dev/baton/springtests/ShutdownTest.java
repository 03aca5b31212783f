package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.baton.Baton;
import dev.baton.Election;
import dev.baton.Lease;
import dev.baton.TestStore;
import dev.baton.spring.CurrentLease;
import dev.baton.spring.WithLock;
import dev.baton.testkit.ChildJvm;
import dev.baton.testkit.Ports;
import dev.baton.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.SpringApplication;
import org.springframework.context.Lifecycle;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@Timeout(120)
class ShutdownTest {
  private static final List<String> LOCKS = List.of("job", "request", "thread");
  private static final Duration STARTUP_TIMEOUT = Duration.ofSeconds(90);

  /** Each method keeps running for seconds after shutdown begins, and then writes to Redis. */
  @RestController
  @EnableScheduling
  static class Node {
    private final CountDownLatch closing = new CountDownLatch(1);

    private final StringRedisTemplate redis;

    Node(StringRedisTemplate redis) {
      this.redis = redis;
    }

    public static void main(String[] args) throws InterruptedException {
      var context =
          SpringApplication.run(new Class<?>[] {TestApplication.Root.class, Node.class}, args);
      context.getBean(Node.class).workOnUnmanagedThread();
    }

    @WithLock(key = "'thread'", waitFor = "30s")
    public void workOnUnmanagedThread() throws InterruptedException {
      work(Duration.ofSeconds(5));
    }

    @EventListener(ContextClosedEvent.class)
    public void onClose() {
      closing.countDown();
    }

    @GetMapping("/order")
    @WithLock(key = "'request'", waitFor = "30s")
    public String order() throws InterruptedException {
      work(Duration.ofSeconds(2));
      return "ordered";
    }

    @Scheduled(fixedDelay = 1, timeUnit = TimeUnit.HOURS)
    @WithLock(key = "'job'", waitFor = "30s")
    public void job() throws InterruptedException {
      work(Duration.ofSeconds(3));
    }

    private void work(Duration durationAfterClose) throws InterruptedException {
      Lease lease = CurrentLease.get();
      System.out.println(lease.name() + " holds");
      closing.await();
      Thread.sleep(durationAfterClose.toMillis());
      lease.ensureValid();
      redis.opsForSet().add("finished", lease.name());
    }
  }

  @Test
  void electionsEndFirstAndDoNotDelayShutdown() {
    TestStore store = TestStore.named("shutdown");
    try (Lease elsewhere = store.holdElsewhere("taken");
        var context = new TestApplication().on(store).set("baton.close-timeout", "10m").start()) {
      Baton baton = context.getBean(Baton.class);
      Lifecycle redisClient = context.getBean(LettuceConnectionFactory.class);
      CompletableFuture<Boolean> redisRanAtRevocation = new CompletableFuture<>();
      Election won =
          baton.elect(
              "free",
              lease -> {},
              () ->
                  redisRanAtRevocation
                      .completeAsync(
                          redisClient::isRunning,
                          CompletableFuture.delayedExecutor(1500, TimeUnit.MILLISECONDS))
                      .join());
      baton.elect(elsewhere.name(), lease -> {}, () -> {});
      LockAssertions.waitUntil(won::isLeader);

      context.stop();
      context.start();
      assertThat(won.isLeader()).as("after a restart").isTrue();

      assertTimeoutPreemptively(TestApplication.TEST_TIMEOUT, context::close);
      assertThat(redisRanAtRevocation).isCompletedWithValue(true);
      store.holdElsewhere("free").close();
    }
  }

  @Test
  void sigtermLetsHoldersFinishAndReleasesTheirLocks() {
    int port = Ports.free();
    try (RedisServer redis = RedisServer.start();
        Baton observer = Baton.connect(redis.url() + "?grace=0");
        ChildJvm node =
            ChildJvm.startLightweight(
                Node.class,
                List.of(),
                new TestApplication()
                    .on(redis)
                    .servingAt(port)
                    .set("baton.lease", "5m")
                    .set("logging.level.root", "off")
                    .arguments())) {
      assertThat(List.of(node.nextLine(STARTUP_TIMEOUT), node.nextLine(STARTUP_TIMEOUT)))
          .containsExactlyInAnyOrder("job holds", "thread holds");
      var response = Http.send("GET", port, "/order");
      assertThat(node.nextLine(STARTUP_TIMEOUT)).isEqualTo("request holds");
      assertThat(LOCKS).noneMatch(name -> LockAssertions.isFree(observer, name));

      ProcessHandle process = ProcessHandle.of(node.pid()).orElseThrow();
      process.destroy();
      process.onExit().join();

      assertThat(redis.call("SORT", "finished", "ALPHA")).isEqualTo(LOCKS);
      assertThat(response.join().body()).isEqualTo("ordered");
      assertThat(LOCKS).allMatch(name -> LockAssertions.isFree(observer, name));
    }
  }
}
