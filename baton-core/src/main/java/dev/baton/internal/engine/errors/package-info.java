/** Argument validation, and the exceptions of calls that get no lock. Not API. */
@NullMarked
package dev.baton.internal.engine.errors;

import org.jspecify.annotations.NullMarked;
