/** The clock, and the threads that run timers and user code. Not API. */
@NullMarked
package dev.baton.internal.engine.dispatch;

import org.jspecify.annotations.NullMarked;
