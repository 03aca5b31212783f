package dev.baton.bench.faults;

import dev.baton.bench.clients.TryLockClient;

/** The servers of one trial, and their fault. The methods are called in declaration order. */
interface FaultScenario extends AutoCloseable {
  /** The contended lock. Its hash tag lets a Cluster store another name in the same slot. */
  String HELD = "{stock}held";

  /** Enables the keyspace events that Redisson's listeners need. */
  static String[] serverOptions() {
    return new String[] {"--notify-keyspace-events", "Egx"};
  }

  String url();

  default TryLockClient connectHolder(LibraryUnderTest library) {
    return library.connect(url());
  }

  /** Returns a free name that is stored on the same server and slot as {@link #HELD}. */
  default String findUnusedName(TryLockClient client) {
    return "fresh";
  }

  default void beforeGrant() {}

  void injectFault();

  @Override
  void close();
}
