/**
 * The SQL store: epochs, sessions, the grant rule and notifications, on top of {@code table} and
 * {@code connection}.
 *
 * <p>One thread uses a link and everything that it owns, so there are no Java locks. A lock
 * transaction locks the heads of its names in sorted order, and then one owner's row. A membership
 * transaction locks the namespace's row, and then rows of owners. A heartbeat locks only its own
 * owner's row. Rows carry the id of their epoch, so a new epoch waits for no lock transaction.
 */
@NullMarked
package dev.baton.jdbc.internal;

import org.jspecify.annotations.NullMarked;
