package dev.baton.internal.memory;

import dev.baton.StoreUnavailableException;
import dev.baton.spi.LockStore;
import dev.baton.spi.Request;
import dev.baton.spi.RequestHandle;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.Validity;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * One client of a {@link MemoryServer}. Both are in one process, so it needs no heartbeat. It is
 * the validity of all its grants: the server reports the loss of a single grant to its listener
 * before it grants the lock again.
 */
final class MemoryStore implements LockStore, Validity {
  private final MemoryServer server;
  private final StoreSettings settings;
  private volatile boolean open = true;

  MemoryStore(MemoryServer server, StoreSettings settings) {
    this.server = server;
    this.settings = settings;
  }

  @Override
  public void awaitReady() {}

  @Override
  public RequestHandle request(Request request, Request.Listener listener) {
    MemoryRequest entry = new MemoryRequest(this, request, listener);
    server.submitRequest(entry);
    return () -> server.submitRelease(entry);
  }

  @Override
  public <T> CompletableFuture<T> execute(StoreQuery<T> query) {
    return server.submitQuery(query);
  }

  @Override
  public void flush() {
    server.flush();
  }

  @Override
  public StoreUnavailableException getOutage() {
    return new StoreUnavailableException(
        "The memory store is overloaded.", settings.heartbeat(), null);
  }

  @Override
  public void close() {
    open = false;
    server.flush();
    // As on a real store, code that still runs under a lost lease has one lease to finish.
    CompletableFuture.delayedExecutor(
            settings.lease().toNanos(), TimeUnit.NANOSECONDS, Runnable::run)
        .execute(() -> server.expireClient(this));
  }

  @Override
  public boolean isValid() {
    return open;
  }

  @Override
  public Duration getSafetyMargin() {
    return settings.margin();
  }
}
