/** Leader elections and run-once jobs, built on leases and versioned records. Not API. */
@NullMarked
package dev.baton.internal.recipe;

import org.jspecify.annotations.NullMarked;
