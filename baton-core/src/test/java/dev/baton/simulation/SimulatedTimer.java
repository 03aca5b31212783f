package dev.baton.simulation;

import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Delayed;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/** The engine's timer on a {@link SimulatedProcess}. It supports only what the engine calls. */
final class SimulatedTimer extends AbstractExecutorService implements ScheduledExecutorService {
  private final SimulatedProcess process;
  private boolean shutdown;

  private static final class Task<V> extends CompletableFuture<V> implements ScheduledFuture<V> {
    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
      // Creating a CancellationException would dominate the run time.
      return complete(null);
    }

    @Override
    public long getDelay(TimeUnit unit) {
      throw new UnsupportedOperationException();
    }

    @Override
    public int compareTo(Delayed other) {
      throw new UnsupportedOperationException();
    }
  }

  SimulatedTimer(SimulatedProcess process) {
    this.process = process;
  }

  @Override
  public ScheduledFuture<?> schedule(Runnable command, long delay, TimeUnit unit) {
    if (shutdown) {
      throw new RejectedExecutionException();
    }
    Task<Void> task = new Task<>();
    process.schedule(
        unit.toNanos(delay),
        () -> {
          if (!shutdown && task.complete(null)) {
            command.run();
          }
        });
    return task;
  }

  @Override
  public <V> ScheduledFuture<V> schedule(Callable<V> callable, long delay, TimeUnit unit) {
    throw new UnsupportedOperationException();
  }

  /** Only {@link #shutdown} ends the repetition. */
  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable command, long initialDelay, long delay, TimeUnit unit) {
    Runnable runAndRepeat =
        () -> {
          command.run();
          var _ = scheduleWithFixedDelay(command, delay, delay, unit);
        };
    return schedule(runAndRepeat, initialDelay, unit);
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(
      Runnable command, long initialDelay, long period, TimeUnit unit) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void execute(Runnable command) {
    var _ = schedule(command, 0, TimeUnit.NANOSECONDS);
  }

  @Override
  public void shutdown() {
    shutdown = true;
  }

  @Override
  public List<Runnable> shutdownNow() {
    shutdown();
    return List.of();
  }

  @Override
  public boolean isShutdown() {
    return shutdown;
  }

  @Override
  public boolean isTerminated() {
    return shutdown;
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) {
    return shutdown;
  }
}
