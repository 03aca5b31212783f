/** Socket factories that make a JDBC driver follow the TTL of DNS records. */
@NullMarked
package dev.baton.jdbc.dns;

import org.jspecify.annotations.NullMarked;
