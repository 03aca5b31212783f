/** The advice of {@code @WithLock}. */
@NullMarked
package dev.baton.spring.internal.lock;

import org.jspecify.annotations.NullMarked;
