/**
 * Sends script calls to one server, and receives its grant messages. A {@code Pipeline} holds its
 * lock while it polls a shard; {@link dev.baton.redis.internal} has the whole lock order.
 */
@NullMarked
package dev.baton.redis.internal.transport;

import org.jspecify.annotations.NullMarked;
