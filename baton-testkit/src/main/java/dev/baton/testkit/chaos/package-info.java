/** A seeded run of random faults that checks any store for two holders and decreasing tokens. */
@NullMarked
package dev.baton.testkit.chaos;

import org.jspecify.annotations.NullMarked;
