/** Finds the primaries of a Sentinel group or a Cluster by majority vote. */
@NullMarked
package dev.baton.redis.internal.discovery;

import org.jspecify.annotations.NullMarked;
