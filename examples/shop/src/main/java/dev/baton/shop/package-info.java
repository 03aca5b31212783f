/** A shop on several nodes, with a flash sale and chunked uploads. */
@NullMarked
package dev.baton.shop;

import org.jspecify.annotations.NullMarked;
