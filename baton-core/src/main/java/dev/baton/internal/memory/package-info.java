/** The {@code memory:} store. Not API. */
@NullMarked
package dev.baton.internal.memory;

import org.jspecify.annotations.NullMarked;
