package dev.baton.spi.rounds;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.DaemonThreads;
import dev.baton.internal.support.Futures;
import dev.baton.internal.support.Ticker;
import dev.baton.internal.support.Uninterruptibles;
import dev.baton.spi.LockStore;
import dev.baton.spi.Request;
import dev.baton.spi.RequestHandle;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.session.SessionProtocol;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;

/**
 * Drives a {@link SessionProtocol} over a blocking client. One thread runs rounds, and each work
 * round sends the operations that were recorded during the previous one. This class provides the
 * session, heartbeats, batching, timeouts and retries, so a {@link Backend} only calls its server.
 */
public final class RoundStore implements LockStore {
  private final StoreSettings settings;
  private final RoundCoordinator coordinator;
  private final Backend backend;
  private final Object workerLock = new Object();

  @GuardedBy("workerLock")
  private StoreWorker worker;

  @GuardedBy("workerLock")
  private boolean closed;

  /** Starts connecting, for a backend that opens a {@link Link}. */
  public RoundStore(
      StoreSettings settings,
      ScheduledExecutorService timer,
      Function<Backend.Host, Backend> backendFactory) {
    this(settings, Duration.ZERO, timer, backendFactory);
  }

  /**
   * Starts connecting, for a backend that opens a {@link BatchLink}.
   *
   * @param grace the result of {@link StoreSettings#resolveGrace}
   */
  public RoundStore(
      StoreSettings settings,
      Duration grace,
      ScheduledExecutorService timer,
      Function<Backend.Host, Backend> backendFactory) {
    this.settings = settings;
    this.coordinator = new RoundCoordinator(settings, grace, Ticker.SYSTEM);
    this.backend = backendFactory.apply(coordinator);
    this.worker = startWorker();
    DaemonThreads.scheduleRepeating(
        timer, settings.heartbeat().dividedBy(10), this::runHousekeeping);
  }

  @Override
  public void awaitReady() throws InterruptedException {
    Futures.awaitOrThrowOutage(coordinator.withProtocol(SessionProtocol::getReadyFuture));
  }

  @Override
  public RequestHandle request(Request request, Request.Listener listener) {
    long requestId =
        coordinator.withProtocol(protocol -> protocol.submitRequest(request, listener));
    return () -> coordinator.withProtocol(protocol -> protocol.release(requestId));
  }

  @Override
  public <T> CompletableFuture<T> execute(StoreQuery<T> query) {
    return coordinator.withProtocol(protocol -> protocol.submitQuery(query));
  }

  @Override
  public void flush() {
    coordinator.flush();
  }

  @Override
  public StoreUnavailableException getOutage() {
    StoreUnavailableException outage = coordinator.getOutage();
    return outage != null
        ? outage
        : backend.translateFailure(new SocketTimeoutException("no reply"));
  }

  @Override
  public void close() {
    Uninterruptibles.awaitCompletion(coordinator.beginShutdown(), settings.storeTimeout());
    String abandonedSessionId = coordinator.close();
    StoreWorker lastWorker;
    synchronized (workerLock) {
      closed = true;
      lastWorker = worker;
    }
    lastWorker.stop();
    backend.close(abandonedSessionId);
  }

  /** Replaces a worker whose call has timed out, because a blocking client may never return. */
  private void runHousekeeping() {
    coordinator.checkExpiry();
    StoreWorker currentWorker;
    synchronized (workerLock) {
      currentWorker = worker;
    }
    // This can report an outage, which wakes a thread that then calls close().
    currentWorker.stopIfTimedOut();
    synchronized (workerLock) {
      if (!closed && worker.isStopped()) {
        worker = startWorker();
      }
    }
  }

  private StoreWorker startWorker() {
    return StoreWorker.start(settings, coordinator, backend, Ticker.SYSTEM);
  }
}
