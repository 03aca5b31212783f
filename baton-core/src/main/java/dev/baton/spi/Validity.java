package dev.baton.spi;

import java.time.Duration;

/** Tells whether a grant is still valid. Its methods do no I/O and take no lock. */
public interface Validity {
  /** The reason for a loss when a grant became invalid because its session deadline passed. */
  String NOT_RENEWED =
      "its session was not renewed in time: the store was unreachable or refused new connections, or this process was paused";

  /** Becomes false, permanently, before the store can grant the lock to another request. */
  boolean isValid();

  /**
   * Returns how much earlier than the store this client expires the grant. It is less than {@link
   * StoreSettings#margin} if the store has shortened the configured lease.
   */
  Duration getSafetyMargin();
}
