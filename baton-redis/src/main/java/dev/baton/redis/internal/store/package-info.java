/**
 * The store for one server, a Sentinel group or a Cluster. The lock of {@code Router} comes before
 * that of a {@code Shard}; {@link dev.baton.redis.internal} has the whole lock order.
 */
@NullMarked
package dev.baton.redis.internal.store;

import org.jspecify.annotations.NullMarked;
