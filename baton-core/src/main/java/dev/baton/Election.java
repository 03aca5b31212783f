package dev.baton;

import java.util.Optional;

/** This process's candidacy for a role, from {@link Baton#elect}. It lasts until it is closed. */
public interface Election extends AutoCloseable {

  /** The name of the lock that the leader holds. */
  String name();

  /**
   * Whether this candidate is the leader. Like {@link Lease#isValid}, it becomes false before
   * another is elected.
   */
  boolean isLeader();

  /**
   * Queries the store for the current leader. Empty between two leaders.
   *
   * @throws StoreUnavailableException if the store does not respond or is recovering
   */
  Optional<Holder> leader();

  /**
   * Resigns. A leader's {@code revoked} callback runs first, and the role is released when that
   * returns. Waits up to {@link BatonBuilder#closeTimeout} for it.
   */
  @Override
  void close();
}
