package dev.baton.bench.scenarios;

import java.util.concurrent.Semaphore;

/** Throws if too many threads are in a critical section. All clients of a run share one JVM. */
public final class ExclusionChecker {
  /** The capacity for any number of readers. A writer takes all of it. */
  public static final int ALL_PERMITS = Integer.MAX_VALUE;

  private final Semaphore permits;
  private final String violationMessage;

  public ExclusionChecker(int permits, String violationMessage) {
    this.permits = new Semaphore(permits);
    this.violationMessage = violationMessage;
  }

  public void runChecked(int count, Runnable work) {
    if (!permits.tryAcquire(count)) {
      throw new IllegalStateException(violationMessage);
    }
    try {
      work.run();
    } finally {
      permits.release(count);
    }
  }
}
