package dev.baton.internal.engine.queue;

import dev.baton.internal.engine.dispatch.Dispatcher;
import dev.baton.internal.support.AdaptiveSpinner;
import dev.baton.internal.support.RateLimitedLogger;
import dev.baton.spi.LockStore;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What all queues of one client share.
 *
 * @param storeSpinner for a thread that waits for one round trip
 * @param handoffSpinner for a thread that waits for a local holder
 */
record QueueContext(
    LockStore store,
    Duration storeTimeout,
    @Nullable Duration maxHold,
    Dispatcher dispatcher,
    RateLimitedLogger lossLog,
    AdaptiveSpinner storeSpinner,
    AdaptiveSpinner handoffSpinner) {

  long nanoTime() {
    return dispatcher.nanoTime();
  }
}
