/** Turns the key of a {@code @WithLock} method and its arguments into lock names. */
@NullMarked
package dev.baton.spring.internal.key;

import org.jspecify.annotations.NullMarked;
