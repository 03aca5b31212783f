package dev.baton.internal.engine.dispatch;

import dev.baton.internal.support.DaemonThreads;
import dev.baton.internal.support.Ticker;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;

/**
 * The engine's clock and threads. The simulation replaces all three.
 *
 * @param timer runs tasks that never block; the client shuts it down when it closes
 */
public record EngineRuntime(
    Ticker ticker, ScheduledExecutorService timer, CallbackExecutor callbacks) {

  /** Returns the system clock, a new timer thread and a new callback pool. */
  public static EngineRuntime create() {
    ScheduledThreadPoolExecutor timer =
        new ScheduledThreadPoolExecutor(1, body -> DaemonThreads.newThread("timer", body));
    timer.setRemoveOnCancelPolicy(true);
    return new EngineRuntime(Ticker.SYSTEM, timer, new CallbackThreadPool());
  }
}
