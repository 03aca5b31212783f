package dev.baton.testkit.conformance;

import java.util.Optional;

/** An empty store for the exclusive use of one test. */
public interface StoreFixture {
  /** A URL whose clients all share their locks. */
  String url();

  /** Returns the URL for the heap leak tests. It may turn off a driver's bounded caches. */
  default String getLeakTestUrl() {
    return url();
  }

  /**
   * Returns the number of names in the leak test. The property {@code baton.names} overrides it.
   */
  default int getLeakTestNameCount() {
    return 50_000;
  }

  /** Returns part of the error message of a store without semaphores, or empty if it has them. */
  default Optional<String> getSemaphoreRejectionMessage() {
    return Optional.empty();
  }
}
