package dev.baton.jdbc.internal.connection;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

/**
 * Opens and configures connections on a virtual thread. A {@code DataSource} may have no timeout,
 * and only a virtual thread's interrupt closes the socket on which it is blocked.
 */
public final class InterruptibleConnector {
  private InterruptibleConnector() {}

  /**
   * Blocks until {@code attempt} returns, or the calling thread is interrupted.
   *
   * @param abort receives a result that comes after the interrupt
   */
  public static <T> T connect(Callable<T> attempt, Consumer<T> abort) throws Exception {
    CompletableFuture<T> result = new CompletableFuture<>();
    Thread thread =
        Thread.ofVirtual().name("baton-connect").start(() -> runAttempt(attempt, result));
    try {
      return result.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof Exception cause ? cause : e;
    } catch (InterruptedException e) {
      thread.interrupt();
      var _ = result.thenAccept(abort);
      throw e;
    }
  }

  private static <T> void runAttempt(Callable<T> attempt, CompletableFuture<T> result) {
    try {
      result.complete(attempt.call());
    } catch (Throwable failure) {
      result.completeExceptionally(failure);
    }
  }
}
