/** Runs the shop on several nodes, and checks that it oversells nothing. */
@NullMarked
package dev.baton.demo;

import org.jspecify.annotations.NullMarked;
