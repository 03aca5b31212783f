/**
 * The session protocol that all networked stores share. Start with {@link
 * dev.baton.spi.session.SessionProtocol}. This package takes no lock: a driver guards its protocol
 * with a lock of its own.
 */
@NullMarked
package dev.baton.spi.session;

import org.jspecify.annotations.NullMarked;
