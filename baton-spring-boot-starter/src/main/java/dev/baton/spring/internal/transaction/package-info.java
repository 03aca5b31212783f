/**
 * Makes a lock last until the transactions that ran under it have ended. {@link
 * dev.baton.spring.internal.transaction.LockCoordinator} has the rules. No monitor of this package
 * is held while another is taken.
 */
@NullMarked
package dev.baton.spring.internal.transaction;

import org.jspecify.annotations.NullMarked;
