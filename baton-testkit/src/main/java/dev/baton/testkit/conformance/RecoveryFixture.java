package dev.baton.testkit.conformance;

import java.util.Map;

/** The servers of a {@link RecoveryContract}. */
public interface RecoveryFixture extends AutoCloseable {
  /** Returns a URL with the default grace period. */
  String url();

  /** Deletes all that the store has, while its servers keep running. */
  void deleteAllData();

  /**
   * Returns the store's other events that start a recovery, by name, in the order in which they are
   * to run. Each returns once the primary is available.
   */
  Map<String, Runnable> getOtherEvents();

  @Override
  void close();
}
