/** Locks in a SQL database, and fenced writes to its rows. */
@NullMarked
package dev.baton.jdbc;

import org.jspecify.annotations.NullMarked;
