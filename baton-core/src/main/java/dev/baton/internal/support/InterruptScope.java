package dev.baton.internal.support;

import com.google.errorprone.annotations.concurrent.GuardedBy;

/** Lets other threads interrupt the creating thread, but only until it calls {@link #stop}. */
public final class InterruptScope {
  private final Thread thread = Thread.currentThread();

  @GuardedBy("this")
  private boolean stopped;

  @GuardedBy("this")
  private boolean interrupted;

  public synchronized void interrupt() {
    if (!stopped) {
      interrupted = true;
      thread.interrupt();
    }
  }

  /** Ends the scope, and clears an interrupt that it caused. Call it on the creating thread. */
  public synchronized void stop() {
    stopped = true;
    if (interrupted) {
      Thread.interrupted();
    }
  }
}
