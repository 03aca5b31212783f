package dev.baton.internal.support;

import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates Baton's background threads, and keeps their loops running after a failure. */
public final class DaemonThreads {
  private static final Logger log = LoggerFactory.getLogger(DaemonThreads.class);
  private static final long DELAY_AFTER_FAILURE_NANOS = 10_000_000;

  private DaemonThreads() {}

  /**
   * Returns an unstarted daemon thread named {@code baton-<name>}. It has its creator's context
   * class loader, and none of its creator's inheritable thread-locals.
   */
  public static Thread newThread(String name, Runnable body) {
    Thread thread =
        Thread.ofPlatform()
            .name("baton-" + name)
            .daemon()
            .inheritInheritableThreadLocals(false)
            .unstarted(body);
    // Without inheritance, the JDK would set the system class loader.
    thread.setContextClassLoader(Thread.currentThread().getContextClassLoader());
    return thread;
  }

  /** Runs {@code task} once per {@code period}, also after it fails, until the timer stops. */
  public static void scheduleRepeating(
      ScheduledExecutorService timer, Duration period, Runnable task) {
    long nanos = period.toNanos();
    var _ =
        timer.scheduleWithFixedDelay(() -> runCatching(task), nanos, nanos, TimeUnit.NANOSECONDS);
  }

  /**
   * Runs one iteration of a background loop, and logs whatever it throws. A temporary {@link
   * OutOfMemoryError} can occur on any thread, and must not stop the heartbeats permanently.
   */
  public static void runCatching(Runnable iteration) {
    try {
      iteration.run();
    } catch (Throwable failure) {
      try {
        LockSupport.parkNanos(DELAY_AFTER_FAILURE_NANOS);
        AsyncLogger.submit(
            () -> log.error("A background step of Baton failed, and is repeated", failure));
      } catch (Throwable _) {
        // Still out of memory.
      }
    }
  }
}
