package dev.baton.internal.support;

import java.util.function.BooleanSupplier;

/**
 * Implemented by a validity that belongs to one grant and depends on several sessions, so that
 * housekeeping can check each combination of sessions instead of each grant.
 */
public interface SessionCheckSource {
  /**
   * Returns a check that is true only while the grant is valid, and that equals the check of every
   * grant with the same valid sessions. It may become false earlier than the grant: call this
   * method again then.
   */
  BooleanSupplier createSessionCheck();
}
