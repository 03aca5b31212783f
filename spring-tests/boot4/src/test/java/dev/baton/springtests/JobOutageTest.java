package dev.baton.springtests;

import static dev.baton.testkit.Await.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.JobRun.Outcome;
import dev.baton.LockListener;
import dev.baton.TestStore;
import dev.baton.spring.BatonCustomizer;
import dev.baton.spring.RunOnce;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** The lease is an hour, so a call that retried on the scheduler's thread would time a test out. */
@Timeout(60)
class JobOutageTest {
  @AutoClose private final TestStore store = TestStore.named("job-outage");
  private final Events events = new Events();

  static class Events implements LockListener {
    final List<String> runThreadNames = new CopyOnWriteArrayList<>();
    final List<Outcome> outcomes = new CopyOnWriteArrayList<>();

    @Override
    public void jobEnded(String name, Outcome outcome) {
      outcomes.add(outcome);
    }
  }

  @EnableScheduling
  static class SingleThreadScheduler {
    final AtomicInteger otherTaskCount = new AtomicInteger();

    @Bean
    static ThreadPoolTaskScheduler taskScheduler() {
      return new ThreadPoolTaskScheduler();
    }

    @Bean
    static BatonCustomizer recordOutcomes(Events events) {
      return builder -> builder.listener(events);
    }

    @Scheduled(initialDelay = 100, fixedDelay = 10)
    public void runOtherTask() {
      otherTaskCount.incrementAndGet();
    }
  }

  static class Job {
    private final Events events;

    Job(Events events) {
      this.events = events;
    }

    @RunOnce(name = "${job.name}")
    @Scheduled(fixedRateString = "${job.period}")
    public void run() {
      events.runThreadNames.add(Thread.currentThread().getName());
    }
  }

  @Test
  void tickRunsOnceOnTheSchedulerAfterAnOutageAndBlocksNoOtherTask() {
    store.takeAway();
    try (var _ = startNode("daily", "24h");
        var _ = startNode("daily", "24h")) {
      assertThat(events.outcomes).isEmpty();

      store.bringBack();

      waitUntil(() -> events.outcomes.size() == 2);
      assertThat(events.outcomes).containsExactlyInAnyOrder(Outcome.SUCCEEDED, Outcome.SKIPPED);
      assertThat(events.runThreadNames).containsExactly("taskScheduler-1");
    }
  }

  @Test
  void waitingTickDoesNotDelayShutdownAndIsReported() {
    store.takeAway();

    startNode("abandoned", "24h").close();

    waitUntil(() -> events.outcomes.equals(List.of(Outcome.STORE_UNAVAILABLE)));
    assertThat(events.runThreadNames).isEmpty();
  }

  @Test
  void tickIsReportedAfterHalfItsPeriod() {
    store.takeAway();
    try (var _ = startNode("frequent", "400ms")) {
      waitUntil(() -> events.outcomes.contains(Outcome.STORE_UNAVAILABLE));
      assertThat(events.runThreadNames).isEmpty();
    }
  }

  /** Returns once the scheduler's thread has run another task after the job's first call. */
  private ConfigurableApplicationContext startNode(String jobName, String period) {
    var context =
        new TestApplication(Job.class, SingleThreadScheduler.class)
            .starterAlone()
            .on(store)
            .set("baton.lease", "1h")
            .set("job.name", jobName)
            .set("job.period", period)
            .bean(events)
            .start();
    waitUntil(() -> context.getBean(SingleThreadScheduler.class).otherTaskCount.get() > 0);
    return context;
  }
}
