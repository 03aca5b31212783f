/** The advice of {@code @RunOnce}. */
@NullMarked
package dev.baton.spring.internal.job;

import org.jspecify.annotations.NullMarked;
