package dev.baton.bench.faults;

import dev.baton.bench.clients.TryLockClient;
import dev.baton.bench.clients.TryLockClient.Grant;
import dev.baton.testkit.Await;
import java.time.Duration;
import java.util.Optional;

/** A thread that acquires and releases a free lock repeatedly, and measures its longest stall. */
final class PacedCaller {
  /** Baton's default in {@code @WithLock}. */
  private static final Duration WAIT = Duration.ofSeconds(3);

  private static final Duration PAUSE = Duration.ofMillis(10);

  private final Thread thread;
  private volatile long lastSuccessNanos = System.nanoTime();
  private volatile long lastSuccessStartNanos = lastSuccessNanos;
  private volatile long longestGapNanos;
  private volatile int errorCount;
  private volatile boolean stopping;

  PacedCaller(TryLockClient client, String name) {
    thread = Thread.ofPlatform().daemon().name("caller-" + name).start(() -> run(client, name));
  }

  /** Returns whether a call that began after {@code nanos} has succeeded. */
  boolean hasSucceededSince(long nanos) {
    return lastSuccessStartNanos - nanos > 0;
  }

  /** Returns the longest time between two successes, including one that has not ended. */
  Duration getLongestStall() {
    return Duration.ofNanos(Math.max(longestGapNanos, System.nanoTime() - lastSuccessNanos));
  }

  /** Returns the number of calls that threw or timed out. */
  int getErrorCount() {
    return errorCount;
  }

  void requestStop() {
    stopping = true;
  }

  void awaitStop() throws InterruptedException {
    thread.join(WAIT.multipliedBy(2));
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only this thread writes.
  private void run(TryLockClient client, String name) {
    while (!stopping) {
      long startNanos = System.nanoTime();
      if (acquireAndRelease(client, name)) {
        long nowNanos = System.nanoTime();
        longestGapNanos = Math.max(longestGapNanos, nowNanos - lastSuccessNanos);
        lastSuccessNanos = nowNanos;
        lastSuccessStartNanos = startNanos;
      } else {
        errorCount++;
      }
      Await.sleepFor(PAUSE);
    }
  }

  private static boolean acquireAndRelease(TryLockClient client, String name) {
    try {
      Optional<Grant> grant = client.tryLock(name, WAIT);
      grant.ifPresent(held -> held.release().run());
      return grant.isPresent();
    } catch (InterruptedException | RuntimeException _) {
      return false;
    }
  }
}
