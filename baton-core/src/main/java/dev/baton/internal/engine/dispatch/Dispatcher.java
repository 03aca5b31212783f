package dev.baton.internal.engine.dispatch;

import dev.baton.LockListener;
import dev.baton.internal.support.AdaptiveSpinner;
import dev.baton.internal.support.Ticker;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One client's deadlines, timeouts, callbacks and listeners, on its {@link EngineRuntime}. */
public final class Dispatcher {
  /** About 73 years: an unlimited wait to which a timeout can be added without overflow. */
  private static final long MAX_WAIT_NANOS = Long.MAX_VALUE / 4;

  private final Ticker ticker;
  private final CallbackExecutor callbacks;
  private final TimeoutScheduler timeouts;
  private final ListenerDispatcher listeners;
  private final AdaptiveSpinner futureSpinner = AdaptiveSpinner.forThread();

  public Dispatcher(EngineRuntime runtime, List<LockListener> listeners) {
    this.ticker = runtime.ticker();
    this.callbacks = runtime.callbacks();
    this.timeouts = new TimeoutScheduler(runtime.timer(), callbacks);
    this.listeners = new ListenerDispatcher(listeners);
  }

  public long nanoTime() {
    return ticker.nanoTime();
  }

  /** Returns the {@link #nanoTime} at which a wait that starts now ends. */
  public long getDeadlineAfter(long waitNanos) {
    return ticker.nanoTime() + Math.min(waitNanos, MAX_WAIT_NANOS);
  }

  /** Returns a deadline that is never reached. */
  public long getUnlimitedDeadline() {
    return getDeadlineAfter(MAX_WAIT_NANOS);
  }

  public CallbackExecutor getCallbacks() {
    return callbacks;
  }

  public TimeoutScheduler getTimeouts() {
    return timeouts;
  }

  /** Calls the listeners on the current thread. */
  public void notifyListeners(Consumer<LockListener> event) {
    listeners.dispatch(event);
  }

  /** Returns a future to hand to user code. */
  public <T extends @Nullable Object> CompletableFuture<T> newFuture() {
    return new SpinWaitFuture<>(futureSpinner);
  }
}
