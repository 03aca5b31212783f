/**
 * The entry points of the API for every store: re-entry, calls for several names, and the client's
 * life cycle. Not API.
 */
@NullMarked
package dev.baton.internal.engine;

import org.jspecify.annotations.NullMarked;
