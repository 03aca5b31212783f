/** Holds another library's lock with each of Baton's, for {@code alsoLock}. Not API. */
@NullMarked
package dev.baton.internal.migration;

import org.jspecify.annotations.NullMarked;
