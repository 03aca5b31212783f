package dev.baton.internal.support;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Waits that continue after an interrupt, and restore the interrupt flag when they return. */
public final class Uninterruptibles {
  private Uninterruptibles() {}

  /** Returns whether {@code future} completed within {@code timeout}, normally or not. */
  public static boolean awaitCompletion(Future<?> future, Duration timeout) {
    long deadlineNanos = Ticker.SYSTEM.nanoTime() + timeout.toNanos();
    return await(() -> {
      try {
        future.get(deadlineNanos - Ticker.SYSTEM.nanoTime(), TimeUnit.NANOSECONDS);
        return true;
      } catch (ExecutionException | CancellationException | TimeoutException _) {
        return future.isDone();
      }
    });
  }

  /** Returns when {@code future} has completed, normally or not. */
  public static void awaitCompletion(Future<?> future) {
    await(() -> {
      try {
        future.get();
      } catch (ExecutionException | CancellationException _) {
        // The future reports its failure to its own consumer.
      }
      return true;
    });
  }

  /** Calls {@code wait} again after each interrupt, and returns its result. */
  public static boolean await(InterruptibleWait wait) {
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return wait.await();
        } catch (InterruptedException _) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** A wait that returns false if it timed out. */
  @FunctionalInterface
  public interface InterruptibleWait {
    boolean await() throws InterruptedException;
  }
}
