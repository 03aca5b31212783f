package dev.baton.testkit.chaos;

import java.util.List;
import java.util.function.IntUnaryOperator;

/** The running servers of a store, as a {@link ChaosRun} sees them. */
public interface Topology {

  /**
   * Returns the URL for one client.
   *
   * @param proxyPortFactory starts a proxy to a server's loopback port, and returns the proxy's
   *     port
   */
  String url(IntUnaryOperator proxyPortFactory);

  /** Returns the faults of the servers. The run adds those of clients and their links. */
  List<Fault> createFaults(Network network);

  /** Whether the store has semaphores. */
  default boolean supportsSemaphores() {
    return true;
  }

  /** Returns once the servers have recovered from a fault, and throws if they do not. */
  void awaitHealthy();
}
