/**
 * Finds calls of annotated methods on {@code this} in a bean's bytecode. They bypass Spring's
 * proxy, so they take no lock.
 */
@NullMarked
package dev.baton.spring.internal.selfcall;

import org.jspecify.annotations.NullMarked;
