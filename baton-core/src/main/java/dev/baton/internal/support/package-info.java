/** Helpers that Baton's own modules share. They are not part of the API or the SPI. */
@NullMarked
package dev.baton.internal.support;

import org.jspecify.annotations.NullMarked;
