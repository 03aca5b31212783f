package dev.baton.spi;

import dev.baton.StoreUnavailableException;

/**
 * One process's request for a lock, on behalf of its waiting threads.
 *
 * @param name the name of the lock
 * @param mode how it shares the lock
 * @param tokens how many consecutive tokens the grant reserves: one for each thread, up to {@link
 *     #MAX_TOKENS}
 * @param queues whether it is enqueued, instead of refused, if the lock is taken
 */
public record Request(String name, Mode mode, int tokens, boolean queues) {
  /** Limits how many threads of one process use a grant before other processes get the lock. */
  public static final int MAX_TOKENS = 64;

  /**
   * Receives the events of a request. They may race with each other and with its release. An event
   * that throws an {@link OutOfMemoryError} is delivered again, so each method must be idempotent.
   */
  public interface Listener {

    /** The lock is held while {@code validity} is valid. */
    void granted(long firstToken, Validity validity);

    /** The request does not queue, and the lock is taken. */
    void refused();

    /** The store will never accept the request. The reason completes "it was refused because …". */
    void rejected(String reason);

    /** The grant has been revoked, but remains until it is released. May be called repeatedly. */
    void revoked();

    /** The request does not queue, and the store is down or recovering. */
    void failed(StoreUnavailableException outage);

    /**
     * The grant has ended without a release. Its validity is already false.
     *
     * @param reason completes "the lock was lost because …"
     */
    void lost(String reason);
  }
}
