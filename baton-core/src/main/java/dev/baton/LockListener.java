package dev.baton;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Receives a client's lock events, for metrics. It is called on the thread that locks or unlocks,
 * or on a callback thread, so it should return quickly. A re-entry causes no event.
 */
public interface LockListener {

  /** A lease was granted. Exactly one of {@link #released} and {@link #lost} follows. */
  default void acquired(String name, Duration waited) {}

  /**
   * A call ended without a lease: with {@code failure}, or with null if a try found the lock held.
   */
  default void notAcquired(String name, Duration waited, @Nullable RuntimeException failure) {}

  default void released(String name, Duration held) {}

  default void lost(String name, Duration held) {}

  /** A call of {@link Baton#runOnce} has ended, with any outcome but {@code STARTED}. */
  default void jobEnded(String name, JobRun.Outcome outcome) {}
}
