/**
 * The tests that every store must pass. Extend {@link
 * dev.baton.testkit.conformance.ServerConformance}, or {@link
 * dev.baton.testkit.conformance.StoreConformance} for a store without a server.
 */
@NullMarked
package dev.baton.testkit.conformance;

import org.jspecify.annotations.NullMarked;
