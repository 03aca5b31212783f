package dev.baton.testkit.chaos;

import dev.baton.internal.support.DaemonThreads;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Runs blocking tasks concurrently, and rethrows their failures on the waiting thread. */
final class ParallelTasks {
  private ParallelTasks() {}

  static CompletableFuture<Void> run(Runnable work) {
    return CompletableFuture.runAsync(work, task -> DaemonThreads.newThread("chaos", task).start());
  }

  static void awaitAll(List<CompletableFuture<Void>> work) {
    CompletableFuture.allOf(work.toArray(CompletableFuture[]::new)).join();
  }
}
