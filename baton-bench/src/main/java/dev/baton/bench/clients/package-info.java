/** Each measured library behind one small interface. */
@NullMarked
package dev.baton.bench.clients;

import org.jspecify.annotations.NullMarked;
