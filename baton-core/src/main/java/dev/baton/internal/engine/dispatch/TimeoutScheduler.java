package dev.baton.internal.engine.dispatch;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Runs non-blocking tasks on the client's timer. */
public final class TimeoutScheduler {
  private final ScheduledExecutorService timer;
  private final Executor executorAfterShutdown;

  TimeoutScheduler(ScheduledExecutorService timer, Executor executorAfterShutdown) {
    this.timer = timer;
    this.executorAfterShutdown = executorAfterShutdown;
  }

  /** Runs {@code task} after {@code delayNanos}, or immediately if the timer is shut down. */
  @CanIgnoreReturnValue
  public Future<?> schedule(long delayNanos, Runnable task) {
    try {
      return timer.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
    } catch (RejectedExecutionException _) {
      return CompletableFuture.runAsync(task, executorAfterShutdown);
    }
  }

  /** Runs {@code onTimeout} after {@code timeoutNanos}, unless {@code call} completes first. */
  public void addTimeout(CompletableFuture<?> call, long timeoutNanos, Runnable onTimeout) {
    Future<?> task = schedule(timeoutNanos, onTimeout);
    var _ = call.whenComplete((_, _) -> task.cancel(false));
  }
}
