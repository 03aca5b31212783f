package dev.baton.testkit.chaos;

import dev.baton.spi.Mode;

/**
 * An interval in which one lease was provably valid. Times are {@link System#nanoTime}, which is
 * one clock for all processes of a host.
 *
 * @param startNanos a time after the grant
 * @param endNanos a time before an {@code isValid()} that returned true
 */
record HoldInterval(
    String client, String name, Mode mode, long token, long startNanos, long endNanos) {}
