package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.TestStore;
import java.time.Duration;
import java.util.concurrent.Callable;

/** What another node sees. */
final class LockAssertions {
  private LockAssertions() {}

  static boolean isFree(Baton observer, String name) {
    return observer.tryAcquire(name).map(Lease::release).orElse(false);
  }

  static void awaitFree(Baton observer, String name) {
    observer.acquire(name, TestApplication.TEST_TIMEOUT).close();
  }

  /** Takes the lease from the running method, and returns once it can know. */
  static void loseLease(TestStore store, Lease lease) {
    store.loseLease(lease.name());
    waitUntil(() -> !lease.isValid());
  }

  /** Returns with the thread's flag cleared, as a job that ignores the interrupt would. */
  static void awaitInterrupt() {
    assertThatThrownBy(() -> Thread.sleep(TestApplication.TEST_TIMEOUT.toMillis()))
        .isInstanceOf(InterruptedException.class);
  }

  static void waitUntil(Callable<Boolean> condition) {
    await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(10))
        .atMost(TestApplication.TEST_TIMEOUT)
        .until(condition);
  }
}
