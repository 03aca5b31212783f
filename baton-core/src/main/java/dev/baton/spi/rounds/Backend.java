package dev.baton.spi.rounds;

import dev.baton.StoreUnavailableException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Opens the links of a {@link RoundStore} to one kind of server, and classifies their failures. */
public interface Backend {

  /** The callbacks from a backend to its store. They are thread-safe and do not block. */
  interface Host {
    /** Schedules a {@link Link#poll}. */
    void pollSoon();

    /** Schedules a heartbeat. */
    default void heartbeatSoon() {}

    /** Replaces {@code link} with a new one after its current call, unless it is already closed. */
    default void reconnect(ServerLink link) {}

    /**
     * Ends the current session. Its leases are invalid when this method returns.
     *
     * @param reason completes "the lock was lost because …"
     */
    void endSession(String reason);
  }

  /**
   * Opens a link, and initializes the server if necessary. After {@code timeout}, the thread is
   * interrupted and replaced.
   */
  ServerLink connect(Duration timeout) throws Exception;

  /** Returns an exception with {@code failure} as its cause, advice for the user, and no secret. */
  StoreUnavailableException translateFailure(Throwable failure);

  /**
   * Returns whether the server rolled the call back because of contention with other clients, as
   * after a lock wait timeout. Such a call is retried on the same link.
   */
  default boolean meansCrowded(Throwable failure) {
    return false;
  }

  /** Returns whether a heartbeat is certain to have renewed the session only after the next one. */
  default boolean countsHeartbeatsLate() {
    return false;
  }

  /** Returns the same instance on each call. */
  default PrimaryConfirmer getPrimaryConfirmer() {
    return PrimaryConfirmer.NONE;
  }

  /**
   * Releases the resources that all links share.
   *
   * @param abandonedSessionId a session with unreleased grants, which must remain in the server for
   *     one more lease; null if there is none
   */
  default void close(@Nullable String abandonedSessionId) {}
}
