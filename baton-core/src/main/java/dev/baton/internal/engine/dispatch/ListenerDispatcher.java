package dev.baton.internal.engine.dispatch;

import dev.baton.LockListener;
import java.util.List;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Calls the user's listeners. It logs their failures, which must not cost a caller its lease. */
public final class ListenerDispatcher {
  private static final Logger log = LoggerFactory.getLogger(ListenerDispatcher.class);

  private final List<LockListener> listeners;

  ListenerDispatcher(List<LockListener> listeners) {
    this.listeners = List.copyOf(listeners);
  }

  public void dispatch(Consumer<LockListener> event) {
    for (int index = 0; index < listeners.size(); index++) {
      try {
        event.accept(listeners.get(index));
      } catch (Throwable e) {
        log.error("A lock listener failed", e);
      }
    }
  }
}
