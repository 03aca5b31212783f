/** The check of a rolling deploy from a released version, on real servers. */
@NullMarked
package dev.baton.bench.upgrade;

import org.jspecify.annotations.NullMarked;
