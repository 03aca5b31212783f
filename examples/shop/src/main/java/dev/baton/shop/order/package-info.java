/** Orders of several products, with JPA. This package uses nothing else in the shop. */
@NullMarked
package dev.baton.shop.order;

import org.jspecify.annotations.NullMarked;
