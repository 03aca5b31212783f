/**
 * Finds and refreshes what the current thread has read from a database before it takes a lock:
 * transaction snapshots, JPA entities and MyBatis's session cache. Each library is optional.
 */
@NullMarked
package dev.baton.spring.internal.persistence;

import org.jspecify.annotations.NullMarked;
