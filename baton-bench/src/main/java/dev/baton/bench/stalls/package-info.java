/** The scenarios in which a long script call could block Redis for its other clients. */
@NullMarked
package dev.baton.bench.stalls;

import org.jspecify.annotations.NullMarked;
