/**
 * The text of every statement on a table. A method runs in the transaction of its caller unless it
 * says otherwise. Writes are deferred, and so are the queries of methods named {@code defer…}: see
 * {@link dev.baton.jdbc.internal.connection.SqlExecutor}.
 */
@NullMarked
package dev.baton.jdbc.internal.table;

import org.jspecify.annotations.NullMarked;
