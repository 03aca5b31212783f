package dev.baton.redis.internal.discovery;

import dev.baton.StoreUnavailableException;

/** Receives the results of a {@link PrimaryResolver}. A shard is identified by its index. */
public interface PrimaryListener {
  /**
   * Called under the resolver's lock.
   *
   * @param confirmedAtNanos the start of the round in which a majority reported {@code primary}
   */
  void handlePrimaryConfirmed(int shardIndex, TopologyView.Primary primary, long confirmedAtNanos);

  /** The last confirmation, if any, has expired. Called under the resolver's lock. */
  void handlePrimaryUnknown(int shardIndex);

  /** Follows {@link #handlePrimaryUnknown}, after the resolver's lock has been released. */
  void handleOutage(int shardIndex, StoreUnavailableException cause);
}
