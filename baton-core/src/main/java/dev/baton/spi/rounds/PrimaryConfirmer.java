package dev.baton.spi.rounds;

/**
 * Confirms that a link's server is still the primary, for an address that can move to another
 * server. Its methods run on the worker thread, and must not block.
 */
public interface PrimaryConfirmer {
  /** For a server that cannot be replaced: each response confirms it. */
  PrimaryConfirmer NONE = (_, sentAtNanos) -> sentAtNanos;

  /**
   * Returns when the last confirmation of the server of {@code link} started, on {@link
   * System#nanoTime}. A lease counts from that time, or from {@code sentAtNanos} if it is earlier.
   */
  long getConfirmedAtNanos(ServerLink link, long sentAtNanos);

  /**
   * Starts a confirmation, which a timeout needs. Call {@link Backend.Host#heartbeatSoon} when it
   * succeeds, and {@link Backend.Host#reconnect} when it finds another server.
   */
  default void requestConfirmation(ServerLink link) {}
}
