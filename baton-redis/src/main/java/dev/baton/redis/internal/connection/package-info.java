/** One RESP connection and its errors. The only package that imports Jedis. */
@NullMarked
package dev.baton.redis.internal.connection;

import org.jspecify.annotations.NullMarked;
