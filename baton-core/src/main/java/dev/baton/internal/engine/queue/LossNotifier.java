package dev.baton.internal.engine.queue;

import dev.baton.internal.engine.dispatch.Dispatcher;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Reports the loss of one lease to its {@code onLost} actions, the listeners and the log. Actions
 * are added under the stripe's lock and only before the loss, so the list is constant afterwards.
 */
final class LossNotifier {
  private final List<Runnable> actions = new ArrayList<>(1);
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final AtomicInteger finishedActionCount = new AtomicInteger();
  private int submittedActionCount;
  private boolean listenersNotified;

  void addAction(Runnable action) {
    actions.add(action);
  }

  CompletableFuture<?> getEndedFuture() {
    return ended;
  }

  void markEnded() {
    ended.complete(null);
  }

  /** After an {@link OutOfMemoryError}, another call continues where this one stopped. */
  void notifyLoss(DefaultLease lease, String reason) {
    Dispatcher dispatcher = lease.getContext().dispatcher();
    for (; submittedActionCount < actions.size(); submittedActionCount++) {
      Runnable action = actions.get(submittedActionCount);
      dispatcher.getCallbacks().execute(() -> runAction(action));
    }
    if (actions.isEmpty()) {
      markEnded();
    }
    if (!listenersNotified) {
      Duration age = lease.getAge();
      dispatcher
          .getCallbacks()
          .execute(() -> dispatcher.notifyListeners(listener -> listener.lost(lease.name(), age)));
      listenersNotified = true;
    }
    lease.getContext().lossLog().submit(log -> log.warn("{} was lost because {}", lease, reason));
  }

  private void runAction(Runnable action) {
    try {
      action.run();
    } finally {
      if (finishedActionCount.incrementAndGet() == actions.size()) {
        markEnded();
      }
    }
  }
}
