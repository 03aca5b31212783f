package dev.baton.internal.support;

import dev.baton.Election;
import dev.baton.StoreUnavailableException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Implemented by the client, for a container that starts and stops it. */
public interface ManagedClient {
  /**
   * Waits until the store can grant locks, and returns null. If the store is unavailable, returns
   * the outage, and the client keeps connecting. Any other failure closes the client.
   */
  @Nullable StoreUnavailableException awaitReadyOrOutage();

  /** Whether a snapshot would have a holder or a waiter. Stops at the first one that it finds. */
  boolean hasHoldersOrWaiters();

  /** Returns the open elections, sorted by name. */
  List<Election> getElections();
}
