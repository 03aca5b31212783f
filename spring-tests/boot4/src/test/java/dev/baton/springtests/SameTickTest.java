package dev.baton.springtests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.ZoneOffset.UTC;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.JobRun;
import dev.baton.LockListener;
import dev.baton.spring.BatonCustomizer;
import dev.baton.spring.RunOnce;
import dev.baton.testkit.ChildJvm;
import dev.baton.testkit.RedisServer;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.SpringApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.function.SingletonSupplier;

@Timeout(120)
class SameTickTest {
  private static final Duration STARTUP_TIMEOUT = Duration.ofSeconds(90);

  /** Reads what its clock is to say, fires one tick, and exits. */
  @EnableScheduling
  static class Node {
    private static final CompletableFuture<JobRun.Outcome> OUTCOME = new CompletableFuture<>();

    public static void main(String[] args) {
      SpringApplication.run(new Class<?>[] {TestApplication.StarterAlone.class, Node.class}, args);
      System.out.println(OUTCOME.join());
      System.exit(0);
    }

    @RunOnce(name = "invoices")
    @Scheduled(cron = "${shop.cron}")
    public void sendInvoices() throws InterruptedException {
      Thread.sleep(200);
      System.out.println("ran");
    }

    @Bean
    static BatonCustomizer outcome() {
      return builder ->
          builder.listener(
              new LockListener() {
                @Override
                public void jobEnded(String name, JobRun.Outcome outcome) {
                  OUTCOME.complete(outcome);
                }
              });
    }

    @Bean
    static SchedulingConfigurer ownClock() {
      return tasks -> {
        System.out.println("ready");
        var scheduler = new ThreadPoolTaskScheduler();
        scheduler.setClock(startingAt(Instant.parse(new Scanner(System.in, UTF_8).nextLine())));
        scheduler.initialize();
        tasks.setScheduler(scheduler);
      };
    }

    /** It starts when it is first read, so a slow machine cannot miss the tick. */
    private static Clock startingAt(Instant start) {
      Supplier<Long> firstRead = SingletonSupplier.of(System::nanoTime);
      InstantSource source = () -> start.plusNanos(-firstRead.get() + System.nanoTime());
      return source.withZone(UTC);
    }
  }

  @Test
  void nodeThatFiresTickLateSkipsJobAfterFirstNodeExits() {
    Instant tick = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    try (RedisServer redis = RedisServer.start();
        Baton observer = Baton.connect(redis.url() + "?grace=0");
        ChildJvm first = start(redis, tick);
        ChildJvm second = start(redis, tick)) {
      assertThat(List.of(first.nextLine(STARTUP_TIMEOUT), second.nextLine(STARTUP_TIMEOUT)))
          .containsOnly("ready");
      var exit = ProcessHandle.of(first.pid()).orElseThrow().onExit();

      first.send(tick.minusMillis(500).toString());
      assertThat(first.nextLine(STARTUP_TIMEOUT)).isEqualTo("ran");
      assertThat(first.nextLine(STARTUP_TIMEOUT)).isEqualTo("SUCCEEDED");
      exit.join();
      assertThat(LockAssertions.isFree(observer, "job:invoices")).isTrue();

      second.send(tick.minusSeconds(2).toString());
      assertThat(second.nextLine(STARTUP_TIMEOUT)).isEqualTo("SKIPPED");
      JobRun run = observer.lastRun("invoices").orElseThrow();
      assertThat(run)
          .isEqualTo(new JobRun(tick, run.host(), first.pid(), JobRun.Outcome.SUCCEEDED));
    }
  }

  private static ChildJvm start(RedisServer redis, Instant tick) {
    return ChildJvm.startLightweight(
        Node.class,
        List.of(),
        new TestApplication()
            .on(redis)
            .set("shop.cron", DateTimeFormatter.ofPattern("s m H '* * *'").format(tick.atZone(UTC)))
            .set("logging.level.root", "off")
            .arguments());
  }
}
