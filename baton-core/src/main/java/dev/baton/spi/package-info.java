/** The contract between the engine and a store. Applications do not use it. */
@NullMarked
package dev.baton.spi;

import org.jspecify.annotations.NullMarked;
