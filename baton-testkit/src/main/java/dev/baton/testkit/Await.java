package dev.baton.testkit;

import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.baton.Baton;
import dev.baton.Lease;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ThrowingRunnable;

/** Waits for conditions and futures in tests, for at most {@link Timeouts#TEST_TIMEOUT}. */
public final class Await {
  private Await() {}

  /** Polls {@code condition} until it returns true. */
  public static void waitUntil(Callable<Boolean> condition) {
    pollWithin(TEST_TIMEOUT).until(condition);
  }

  /** Runs {@code assertion} repeatedly until it passes. */
  public static void waitUntilAsserted(ThrowingRunnable assertion) {
    pollWithin(TEST_TIMEOUT).untilAsserted(assertion);
  }

  /** Returns a factory for waits that poll every 10 ms on the calling thread. */
  public static ConditionFactory pollWithin(Duration timeout) {
    return Awaitility.await()
        .dontCatchUncaughtExceptions()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(10))
        .atMost(timeout);
  }

  /** Runs {@code assertion} every 20 ms for {@code duration}, and fails as soon as it does. */
  public static void assertHoldsFor(Duration duration, Runnable assertion) {
    long deadlineNanos = System.nanoTime() + duration.toNanos();
    do {
      assertion.run();
      sleepFor(Duration.ofMillis(20));
    } while (System.nanoTime() - deadlineNanos < 0);
    assertion.run();
  }

  /** Sleeps uninterruptibly. Use it only where the elapsed time is the subject of the test. */
  public static void sleepFor(Duration duration) {
    long deadlineNanos = System.nanoTime() + duration.toNanos();
    for (long remainingNanos = duration.toNanos();
        remainingNanos > 0;
        remainingNanos = deadlineNanos - System.nanoTime()) {
      LockSupport.parkNanos(remainingNanos);
    }
  }

  /** Returns true when this thread is interrupted, or false at the timeout. */
  public static boolean awaitInterrupt() {
    try {
      Thread.sleep(TEST_TIMEOUT);
      return false;
    } catch (InterruptedException _) {
      return true;
    }
  }

  /** Returns the result of {@code future}, which must complete normally. */
  public static <T> T awaitResult(Future<T> future) {
    try {
      return future.get(TEST_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    } catch (ExecutionException | InterruptedException | TimeoutException e) {
      throw new AssertionError("Expected a result, but got " + e, e);
    }
  }

  /** Returns the exception of {@code future}, which must complete exceptionally. */
  public static Throwable awaitFailure(Future<?> future) {
    Throwable thrown = catchThrowable(() -> future.get(TEST_TIMEOUT.toSeconds(), TimeUnit.SECONDS));
    assertThat(thrown).isInstanceOf(ExecutionException.class);
    return requireNonNull(thrown.getCause());
  }

  /** Runs {@code action}, and returns the elapsed time. */
  public static Duration measureDuration(Runnable action) {
    long startNanos = System.nanoTime();
    action.run();
    return Duration.ofNanos(System.nanoTime() - startNanos);
  }

  /** Requests a lock that another client holds, and returns once the store has the request. */
  public static CompletableFuture<Lease> enqueueWaiter(Baton client, String name) {
    CompletableFuture<Lease> waiter = client.acquireAsync(name, TEST_TIMEOUT.multipliedBy(2));
    // A store handles one client's requests for one name in order.
    assertThat(client.tryAcquire(name)).as("tryAcquire of the held lock %s", name).isEmpty();
    return waiter;
  }
}
