package dev.baton.bench.scenarios;

import dev.baton.bench.clients.LockClient;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** One name, whose holder sleeps as if it waited for a database. */
public final class SlowWork implements Scenario {
  private static final long WORK_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

  private final Scenario delegate;

  public SlowWork(String name) {
    delegate = new EmptyCriticalSection(name);
  }

  @Override
  public ThreadTask createTask(LockClient client, int threadIndex, int globalThreadIndex) {
    ThreadTask task = delegate.createTask(client, threadIndex, globalThreadIndex);
    return (counters, onWaitEnd) ->
        task.runOperation(
            counters,
            () -> {
              onWaitEnd.run();
              simulateWork();
            });
  }

  private static void simulateWork() {
    long deadlineNanos = System.nanoTime() + WORK_NANOS;
    for (long remainingNanos = WORK_NANOS;
        remainingNanos > 0;
        remainingNanos = deadlineNanos - System.nanoTime()) {
      LockSupport.parkNanos(remainingNanos);
    }
  }
}
