package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.JobRun;
import dev.baton.TestStore;
import dev.baton.Tick;
import dev.baton.spring.CurrentLease;
import dev.baton.spring.RunOnce;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

@Timeout(60)
class RunOnceTest {
  private static final TestStore STORE = TestStore.named("jobs");

  @AutoClose private static final Baton OTHER_NODE = Baton.connect(STORE.url());

  @AutoClose
  private static final ConfigurableApplicationContext CONTEXT =
      new TestApplication(Manual.class).on(STORE).set("baton.store-timeout", "300ms").start();

  private final Manual manual = CONTEXT.getBean(Manual.class);
  private final MeterRegistry meters = CONTEXT.getBean(MeterRegistry.class);

  /** Its schedule is off, so every call runs. */
  static class Manual {
    private Callable<?> work;

    public void setWork(Callable<?> next) {
      work = next;
    }

    @RunOnce(name = "manual")
    @Scheduled(cron = "-")
    public void run() throws Exception {
      work.call();
    }

    @RunOnce(name = "hourly")
    @Scheduled(fixedRateString = "1h")
    public void hourly() {
      throw new AssertionError("It ran twice in an hour");
    }
  }

  static class Runs {
    final AtomicInteger started = new AtomicInteger();
    final Semaphore completionPermits = new Semaphore(0);
  }

  @EnableScheduling
  static class Slow {
    private final Runs runs;

    Slow(Runs runs) {
      this.runs = runs;
    }

    @RunOnce(name = "slow")
    @Scheduled(fixedRate = 50)
    public void run() throws InterruptedException {
      runs.started.incrementAndGet();
      runs.completionPermits.acquire();
    }
  }

  @Test
  void ticksDuringLongRunAreSkipped() {
    Runs runs = new Runs();
    TestApplication node = new TestApplication(Slow.class).on(STORE).bean(runs);
    try (var first = node.start();
        var second = node.start()) {
      try {
        LockAssertions.waitUntil(() ->
            countCalls(first, "slow", "skipped") + countCalls(second, "slow", "skipped") >= 10);
        assertThat(runs.started).hasValue(1);
      } finally {
        runs.completionPermits.release(Integer.MAX_VALUE);
      }
      LockAssertions.waitUntil(() -> runs.started.get() > 1);
    }
  }

  @Test
  void leaseLossInterruptsRunAndClearsInterruptFlag() throws Exception {
    double before = countCalls(CONTEXT, "manual", "lost");
    run(() -> {
      STORE.loseLease(CurrentLease.get().name());
      LockAssertions.awaitInterrupt();
      assertThat(CurrentLease.get().isValid()).isFalse();
      return null;
    });
    assertThat(Thread.interrupted()).isFalse();
    LockAssertions.waitUntil(() -> countCalls(CONTEXT, "manual", "lost") == before + 1);
  }

  @Test
  void failedRunPropagatesExceptionAndIsCounted() {
    IOException failure = new IOException("disk full");
    assertThatThrownBy(() ->
            run(() -> {
              throw failure;
            }))
        .isSameAs(failure);
    LockAssertions.waitUntil(() -> countCalls(CONTEXT, "manual", "failed") == 1);
    LockAssertions.waitUntil(() -> getLastOutcomeGauge("manual", "failed") == 1);
    assertThat(getLastOutcomeGauge("manual", "succeeded")).isZero();
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void storeOutageIsLoggedAndCountedAndGaugesKeepTheirValues(CapturedOutput log) throws Exception {
    AtomicInteger runs = new AtomicInteger();
    run(runs::incrementAndGet);
    LockAssertions.waitUntil(() -> getLastOutcomeGauge("manual", "succeeded") == 1);
    STORE.takeAway();
    try {
      run(runs::incrementAndGet);
      assertThat(runs).hasValue(1);
      LockAssertions.waitUntil(() -> countCalls(CONTEXT, "manual", "store_unavailable") == 1);
      LockAssertions.waitUntil(
          () -> log.getAll().lines().anyMatch(line -> line.matches(".*(WARN|ERROR).*manual.*")));
      assertThat(getLastOutcomeGauge("manual", "succeeded")).isEqualTo(1);
    } finally {
      STORE.bringBack();
    }
    LockAssertions.awaitFree(CONTEXT.getBean(Baton.class), "any");
    run(runs::incrementAndGet);
    assertThat(runs).hasValue(2);
  }

  @Test
  void gaugesShowRunOfAnotherNode() {
    assertThat(getLastOutcomeGauge("hourly", "succeeded")).isNaN();
    OTHER_NODE.runOnce("hourly", Tick.fixedRate(Duration.ofHours(1)), lease -> {});
    JobRun run = OTHER_NODE.lastRun("hourly").orElseThrow();
    manual.hourly();
    LockAssertions.waitUntil(() -> countCalls(CONTEXT, "hourly", "skipped") == 1);
    LockAssertions.waitUntil(() ->
        meters.find("baton.job.last.node").tags("name", "hourly", "node", run.host()).gauge()
            != null);
    assertThat(getLastOutcomeGauge("hourly", "succeeded")).isEqualTo(1);
    assertThat(meters.get("baton.job.last.tick").tag("name", "hourly").gauge().value())
        .isEqualTo(run.tick().toEpochMilli() / 1000.0);
  }

  @Test
  void programmaticJobNameTagsAreLimitedToOneHundred() {
    Baton baton = CONTEXT.getBean(Baton.class);
    for (int i = 0; i < 120; i++) {
      baton.runOnce("tenant:" + i, Tick.fixedRate(Duration.ofHours(1)), lease -> {});
    }
    LockAssertions.waitUntil(() -> countCalls(CONTEXT, "(other)", "succeeded") == 20);
    assertThat(meters.get("baton.job.last.tick").gauges())
        .map(Gauge::getId)
        .filteredOn(id -> id.getTag("name").startsWith("tenant:"))
        .hasSize(100);
  }

  private void run(Callable<?> work) throws Exception {
    manual.setWork(work);
    manual.run();
  }

  private double getLastOutcomeGauge(String job, String outcome) {
    return meters
        .get("baton.job.last.outcome")
        .tags("name", job, "outcome", outcome)
        .gauge()
        .value();
  }

  private static double countCalls(ApplicationContext node, String job, String outcome) {
    return node.getBean(MeterRegistry.class)
        .counter("baton.job.calls", "name", job, "outcome", outcome)
        .count();
  }
}
