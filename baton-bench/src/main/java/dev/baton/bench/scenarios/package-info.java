/** The operations of each workload, and the checks of their mutual exclusion. */
@NullMarked
package dev.baton.bench.scenarios;

import org.jspecify.annotations.NullMarked;
