/** The Redis URL and the settings, parsed and validated. */
@NullMarked
package dev.baton.redis.internal.config;

import org.jspecify.annotations.NullMarked;
