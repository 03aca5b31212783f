package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.waitUntil;

import dev.baton.Baton;
import dev.baton.internal.support.DaemonThreads;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/** A task that runs on its own thread. */
final class TestThread<T> extends FutureTask<T> {
  final Thread thread = DaemonThreads.newThread("testkit-task", this);

  private TestThread(Callable<T> work) {
    super(work);
  }

  static <T> TestThread<T> start(Callable<T> work) {
    TestThread<T> task = new TestThread<>(work);
    task.thread.start();
    return task;
  }

  static TestThread<Boolean> startRunning(Runnable work) {
    return start(() -> {
      work.run();
      return true;
    });
  }

  /** Returns once the snapshot of {@code client} shows this thread as a waiter. */
  TestThread<T> awaitBlocked(Baton client) {
    waitUntil(() ->
        client.snapshot().waiters().stream().anyMatch(waiter -> waiter.thread().equals(thread)));
    return this;
  }
}
