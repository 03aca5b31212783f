package dev.baton.spi;

import java.util.concurrent.ScheduledExecutorService;

/** A factory for the {@link LockStore} of each client. */
@FunctionalInterface
public interface Store {

  /**
   * Validates the settings and starts connecting, without waiting for the store.
   *
   * @param timer the client's single timer thread, for tasks that never block; it stops when the
   *     client closes
   * @throws IllegalArgumentException if a setting is invalid; the message contains no secret
   */
  LockStore open(StoreSettings settings, ScheduledExecutorService timer);
}
