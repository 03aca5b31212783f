package dev.baton.internal.support;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Runs log statements off the timer and I/O threads, because an appender can block. */
public final class AsyncLogger {
  private static final int MAX_BACKLOG = 10_000;
  private static final Executor WRITER =
      new ThreadPoolExecutor(
          0,
          1,
          2,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(MAX_BACKLOG),
          body -> DaemonThreads.newThread("log", body),
          new ThreadPoolExecutor.DiscardPolicy());

  private AsyncLogger() {}

  /** Loads this class early: an {@link OutOfMemoryError} in its initializer would be permanent. */
  public static void initialize() {}

  /** Drops the statement if 10,000 are already queued. */
  public static void submit(Runnable statement) {
    WRITER.execute(statement);
  }
}
