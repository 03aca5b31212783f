/** Encodes batches as calls of the lock script, and decodes its replies and messages. */
@NullMarked
package dev.baton.redis.internal.script;

import org.jspecify.annotations.NullMarked;
