package dev.baton.spring.internal.config;

import dev.baton.Baton;
import dev.baton.Election;
import dev.baton.Snapshot;
import dev.baton.internal.support.ManagedClient;
import dev.baton.internal.support.Ticker;
import dev.baton.spring.internal.transaction.TransactionalBaton;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.springframework.context.SmartLifecycle;

/**
 * Delays shutdown while locks are in use. Baton itself closes later, with the other beans, so a
 * stopped context can start again. A closing context first resigns from its elections, while the
 * beans that their callbacks use still work.
 */
final class GracefulShutdown implements SmartLifecycle {
  /** After the web server and the schedulers have stopped, before Redis clients do at 0. */
  private static final int PHASE = 1024;

  private static final long POLL_MILLIS = 20;

  private final Baton baton;
  private final Duration timeout;
  private final BooleanSupplier closing;
  private volatile boolean running;

  GracefulShutdown(Baton baton, Duration timeout, BooleanSupplier closing) {
    this.closing = closing;
    this.baton = baton instanceof TransactionalBaton wrapper ? wrapper.getClient() : baton;
    this.timeout = timeout;
  }

  @Override
  public void start() {
    running = true;
  }

  @Override
  public void stop() {
    running = false;
    long deadlineNanos = Ticker.SYSTEM.nanoTime() + timeout.toNanos();
    try {
      while ((closeElections() || hasHoldersOrWaiters())
          && Ticker.SYSTEM.nanoTime() - deadlineNanos < 0) {
        Thread.sleep(POLL_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public int getPhase() {
    return PHASE;
  }

  /** Returns true while an election is open, which lasts until its revoked callback returns. */
  private boolean closeElections() {
    List<Election> open = closing.getAsBoolean() ? getElections() : List.of();
    open.forEach(Election::close);
    return !open.isEmpty();
  }

  private List<Election> getElections() {
    return baton instanceof ManagedClient client
        ? client.getElections()
        : baton.snapshot().elections();
  }

  /** A snapshot copies every held lock, but an application's own Baton has no other method. */
  private boolean hasHoldersOrWaiters() {
    if (baton instanceof ManagedClient client) {
      return client.hasHoldersOrWaiters();
    }
    Snapshot snapshot = baton.snapshot();
    return !snapshot.holders().isEmpty() || !snapshot.waiters().isEmpty();
  }
}
