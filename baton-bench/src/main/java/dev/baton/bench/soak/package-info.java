/** A steady load of every kind of call, and the rule that detects growth under it. */
@NullMarked
package dev.baton.bench.soak;

import org.jspecify.annotations.NullMarked;
