package dev.baton.spi.rounds;

import java.time.Duration;
import java.util.Optional;

/**
 * A connection to the server, which one thread uses for one blocking call at a time. After a call
 * that throws or times out, the link is aborted and the call is retried on a new link, so each call
 * must be idempotent.
 *
 * <p>Implement {@link Link} if the server cannot lose data, and otherwise {@link BatchLink}.
 */
public sealed interface ServerLink permits Link, BatchLink {

  /** Reports grants to waiting requests. */
  void poll(String sessionId, Link.EventListener listener) throws Exception;

  /**
   * Returns the delay from the last {@link #poll} to the next, without blocking. Empty for a
   * backend that schedules each poll with {@link Backend.Host#pollSoon}.
   *
   * @param idleTime the time from the last grant or change to the last poll
   */
  default Optional<Duration> pollPause(int waiterCount, Duration idleTime) {
    return Optional.empty();
  }

  /**
   * Does a bounded amount of cleanup after a heartbeat, such as removing the requests of expired
   * sessions. Returns whether more remains.
   */
  default boolean runMaintenance(String sessionId, Link.EventListener listener) throws Exception {
    return false;
  }

  /** Closes a link that may be broken, or in a call on another thread. May block. */
  void abort();

  /** Closes a working link. */
  void close() throws Exception;
}
