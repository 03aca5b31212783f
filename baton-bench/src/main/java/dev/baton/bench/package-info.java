/** The benchmark: starts the servers, measures each library and prints a report. */
@NullMarked
package dev.baton.bench;

import org.jspecify.annotations.NullMarked;
