/** Real servers, child processes and fault injection, for tests and benchmarks. */
@NullMarked
package dev.baton.testkit;

import org.jspecify.annotations.NullMarked;
