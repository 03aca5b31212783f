package dev.baton.simulation;

/** What the simulation checks. */
enum Promise {
  /**
   * No two conflicting leases are valid at one instant. A lease becomes invalid, permanently,
   * before the store could grant its lock to another client.
   */
  ONE_HOLDER,
  /**
   * A lease becomes invalid a whole safety margin, less clock drift, before the store expires it.
   */
  SAFETY_MARGIN,
  /** A token exceeds those of all earlier conflicting leases. */
  RISING_TOKENS,
  /** {@code onLost} runs once and promptly for a lost lease, and never for another. */
  LOSS_NOTIFICATION,
  /** Faults that are short and far apart cost no lease. */
  LIVE_HOLDER_KEEPS_LOCK,
  /** If no client fails, grants resume long before the grace period would time out. */
  QUICK_RECOVERY,

  /** If no client fails, a holder reads the record that the previous holder wrote. */
  RECORDS_SURVIVE,

  /** A call ends within its wait plus {@code storeTimeout}, with a documented result. */
  BOUNDED_CALLS,
  /** After the faults have ended, every waiter is granted and every lock can be acquired. */
  LIVENESS,
  /** At the end, neither the store nor a client has any lock state. */
  NOTHING_LEFT_BEHIND
}
