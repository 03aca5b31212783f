/**
 * A {@link dev.baton.spi.LockStore} on a blocking client library. A module implements {@link
 * dev.baton.spi.rounds.Backend} and a {@link dev.baton.spi.rounds.ServerLink}, and {@link
 * dev.baton.spi.rounds.RoundStore} drives the session protocol over them.
 *
 * <p>Lock order: the engine's locks, then the lock of {@code RoundCoordinator}. No other lock is
 * taken under that one or under the worker lock of {@code RoundStore}.
 */
@NullMarked
package dev.baton.spi.rounds;

import org.jspecify.annotations.NullMarked;
