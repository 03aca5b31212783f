/** Baton for Spring Boot. Start at {@link dev.baton.spring.WithLock}. */
@NullMarked
package dev.baton.spring;

import org.jspecify.annotations.NullMarked;
