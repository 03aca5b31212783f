/** JDBC connections, transactions, dialects and errors. Nothing here refers to a specific table. */
@NullMarked
package dev.baton.jdbc.internal.connection;

import org.jspecify.annotations.NullMarked;
