/** Fenced writes for data kept in Redis. The lock store itself needs only a URL. */
@NullMarked
package dev.baton.redis;

import org.jspecify.annotations.NullMarked;
