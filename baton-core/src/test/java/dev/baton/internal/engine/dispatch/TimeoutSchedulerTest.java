package dev.baton.internal.engine.dispatch;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TimeoutSchedulerTest {
  private static final Duration TIMEOUT = Duration.ofMillis(100);
  private static final Duration TEST_TIMEOUT = Duration.ofSeconds(30);

  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final TimeoutScheduler timeouts = new TimeoutScheduler(timer, Runnable::run);

  @AfterEach
  void stopTimer() {
    timer.shutdownNow();
  }

  @Test
  void onlyIncompleteCallsTimeOut() {
    AtomicBoolean completedCallTimedOut = new AtomicBoolean();
    timeouts.addTimeout(
        CompletableFuture.completedFuture(true),
        TIMEOUT.toNanos(),
        () -> completedCallTimedOut.set(true));
    for (int round = 0; round < 2; round++) {
      assertThat(measureTimeout().join()).isGreaterThanOrEqualTo(TIMEOUT);
    }
    assertThat(completedCallTimedOut).isFalse();
  }

  @Test
  void callsTimeOutAfterTimerShutdown() {
    measureTimeout().cancel(false);
    timer.shutdownNow();
    assertThat(measureTimeout()).succeedsWithin(TEST_TIMEOUT);
  }

  private CompletableFuture<Duration> measureTimeout() {
    long start = System.nanoTime();
    CompletableFuture<Duration> call = new CompletableFuture<>();
    timeouts.addTimeout(
        call, TIMEOUT.toNanos(), () -> call.complete(Duration.ofNanos(System.nanoTime() - start)));
    return call.orTimeout(TEST_TIMEOUT.toSeconds(), SECONDS);
  }
}
