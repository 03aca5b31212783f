package dev.baton.internal.engine.dispatch;

import dev.baton.internal.support.AdaptiveSpinner;
import dev.baton.internal.support.DaemonThreads;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An unbounded pool in which a burst of short tasks shares a few threads: while tasks are queued,
 * exactly one additional worker is starting. A bound would deadlock callbacks that wait for each
 * other. Idle threads exit by themselves and the pool is never shut down, so leases that outlive
 * their client still get their loss notification.
 */
public final class CallbackThreadPool implements CallbackExecutor {
  private static final Logger log = LoggerFactory.getLogger(CallbackThreadPool.class);
  private static final ThreadLocal<Boolean> IS_CALLBACK_THREAD =
      ThreadLocal.withInitial(() -> false);

  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();

  /** Whether a worker is starting or spinning, and will therefore poll {@link #tasks}. */
  private final AtomicBoolean hasStandbyWorker = new AtomicBoolean();

  /** That of the thread which connected. Any thread can start a worker. */
  private final @Nullable ClassLoader contextClassLoader =
      Thread.currentThread().getContextClassLoader();

  private final AdaptiveSpinner idleSpinner = AdaptiveSpinner.forThread();
  private final Executor threads =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          2,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          body -> DaemonThreads.newThread("callback", body));

  @Override
  public void execute(Runnable task) {
    tasks.add(task);
    startWorker();
  }

  @Override
  public boolean isCallbackThread() {
    return IS_CALLBACK_THREAD.get();
  }

  private void startWorker() {
    if (!hasStandbyWorker.get() && hasStandbyWorker.compareAndSet(false, true)) {
      try {
        threads.execute(this::runTasks);
      } catch (OutOfMemoryError _) {
        // The task stays queued for a running worker, or for the next one that starts.
        hasStandbyWorker.set(false);
      }
    }
  }

  private @Nullable Runnable pollTask() {
    if (tasks.isEmpty() && idleSpinner.isEnabled() && hasStandbyWorker.compareAndSet(false, true)) {
      try {
        idleSpinner.spinUntil(() -> !tasks.isEmpty());
      } finally {
        hasStandbyWorker.set(false);
      }
    }
    return tasks.poll();
  }

  private void runTasks() {
    // Before any allocation: after a failure with the flag set, no worker would ever start.
    hasStandbyWorker.set(false);
    IS_CALLBACK_THREAD.set(true);
    for (Runnable task = pollTask(); task != null; task = pollTask()) {
      if (!tasks.isEmpty()) {
        startWorker();
      }
      Thread.currentThread().setContextClassLoader(contextClassLoader);
      try {
        task.run();
      } catch (Throwable e) {
        log.error("A lock callback failed", e);
      }
      // The next task must not inherit this one's interrupt.
      Thread.interrupted();
    }
  }
}
