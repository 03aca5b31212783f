package dev.baton.internal.support;

import java.time.Duration;

/** Implemented by the lease on one name, for modules that must stop work before a lock moves. */
public interface SafetyMarginSource {
  /** Returns the minimum time between this lease's expiry and the next holder's grant. */
  Duration getSafetyMargin();
}
