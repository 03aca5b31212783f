/**
 * The store for a majority of independent servers. The lock of a {@code QuorumRequest} is taken
 * before the lock of a {@code Shard}; {@link dev.baton.redis.internal} has the whole order.
 */
@NullMarked
package dev.baton.redis.internal.quorum;

import org.jspecify.annotations.NullMarked;
