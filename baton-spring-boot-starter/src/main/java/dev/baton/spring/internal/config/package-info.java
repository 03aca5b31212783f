/** The starter's beans, and the choice of the store. */
@NullMarked
package dev.baton.spring.internal.config;

import org.jspecify.annotations.NullMarked;
