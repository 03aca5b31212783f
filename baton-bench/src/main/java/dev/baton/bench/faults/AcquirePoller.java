package dev.baton.bench.faults;

import static org.awaitility.Awaitility.await;

import dev.baton.bench.clients.TryLockClient;
import dev.baton.bench.clients.TryLockClient.Grant;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/** A thread that tries a lock until it is granted, and then calls {@code sampler}. */
final class AcquirePoller<T> implements AutoCloseable {
  private static final Duration INTERVAL = Duration.ofMillis(100);

  private final FutureTask<T> task;
  private volatile boolean closed;

  AcquirePoller(TryLockClient client, String name, Supplier<T> sampler) {
    task =
        new FutureTask<>(() -> {
          while (!closed && tryAcquireOnce(client, name).isEmpty()) {
            Thread.sleep(INTERVAL.toMillis());
          }
          return sampler.get();
        });
    Thread thread = new Thread(task, "acquire-poller-" + name);
    thread.setDaemon(true);
    thread.start();
  }

  /** Returns empty on any exception, because each library throws its own under a fault. */
  static Optional<Grant> tryAcquireOnce(TryLockClient client, String name) {
    try {
      return client.tryLock(name);
    } catch (RuntimeException _) {
      return Optional.empty();
    }
  }

  /** Acquires a free lock on this thread, retrying while the servers start. */
  static Grant acquireWithRetry(TryLockClient client, String name) {
    return await("the lock " + name)
        .dontCatchUncaughtExceptions()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(INTERVAL)
        .ignoreExceptions()
        .atMost(Duration.ofMinutes(1))
        .until(() -> client.tryLock(name), Optional::isPresent)
        .orElseThrow();
  }

  /** Returns empty if the lock is not granted before {@code deadlineNanos}. */
  Optional<T> awaitSample(long deadlineNanos) throws InterruptedException, ExecutionException {
    try {
      return Optional.of(task.get(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS));
    } catch (TimeoutException _) {
      return Optional.empty();
    }
  }

  @Override
  public void close() {
    closed = true;
    task.cancel(true);
  }
}
