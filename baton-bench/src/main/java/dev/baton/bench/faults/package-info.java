/** The same faults against Baton and its peers, on real servers. */
@NullMarked
package dev.baton.bench.faults;

import org.jspecify.annotations.NullMarked;
