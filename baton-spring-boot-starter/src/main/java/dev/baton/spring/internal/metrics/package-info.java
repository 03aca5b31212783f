/** Meters and the actuator endpoint. */
@NullMarked
package dev.baton.spring.internal.metrics;

import org.jspecify.annotations.NullMarked;
