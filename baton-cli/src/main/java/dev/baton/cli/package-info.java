/**
 * The {@code baton} command. Lock order: the monitor of {@code Supervisor}, then that of {@code
 * Watchdog}.
 */
@NullMarked
package dev.baton.cli;

import org.jspecify.annotations.NullMarked;
