package dev.baton.redis.internal.store;

import dev.baton.internal.support.Ticker;
import dev.baton.redis.internal.transport.Pipeline;
import java.util.OptionalLong;

/**
 * The server to which a shard sends its batches.
 *
 * @param confirmedAtNanos the start of the topology query in which a majority reported this server
 *     as primary, or the server whose {@code ASK} redirected here; empty for a server without
 *     Sentinels or a Cluster
 * @param confirmsAddress whether no other node can report that this server has been replaced, so
 *     that its pipeline must confirm that its address has not moved
 * @param requiresAsking whether the shard's slot is migrating to this server
 */
record Route(
    Pipeline pipeline,
    OptionalLong confirmedAtNanos,
    boolean confirmsAddress,
    boolean requiresAsking) {

  /** Returns the time from which a heartbeat renews, which is at most {@code latestNanos}. */
  long getLeaseStartNanos(long latestNanos) {
    return Ticker.min(confirmedAtNanos.orElse(latestNanos), latestNanos);
  }
}
