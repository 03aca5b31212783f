package dev.baton.internal.engine.dispatch;

import java.util.concurrent.Executor;

/** Runs user code. A task that blocks must not delay any other. */
public interface CallbackExecutor extends Executor {

  /** Returns whether the current thread is running a task of a callback executor. */
  boolean isCallbackThread();

  /** Runs the next step of a callback: on the current thread if that is a callback thread. */
  default void executeContinuation(Runnable step) {
    if (isCallbackThread()) {
      step.run();
    } else {
      execute(step);
    }
  }
}
