package dev.baton.internal.engine;

import dev.baton.StoreUnavailableException;
import dev.baton.spi.LockStore;
import dev.baton.spi.Request;
import dev.baton.spi.RequestHandle;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.Validity;
import java.time.Duration;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** Grants every request on flush, with one shared validity, until it is made unresponsive. */
@SuppressWarnings("BadInstanceof") // A pattern binds the result of a lookup that can be null.
final class FakeStore implements LockStore, Validity {
  static final Duration SAFETY_MARGIN = Duration.ofMillis(50);

  final Map<String, Request.Listener> listeners = new ConcurrentHashMap<>();
  final Map<String, CompletableFuture<Void>> releaseCalls = new ConcurrentHashMap<>();
  final AtomicInteger validityCheckCount = new AtomicInteger();
  volatile boolean valid = true;
  volatile boolean responsive = true;

  /** A request for this name makes the store unresponsive. */
  volatile String unresponsiveFromName = "";

  volatile Supplier<Validity> validityFactory = () -> this;

  private final Queue<Runnable> responses = new ConcurrentLinkedQueue<>();

  @Override
  public void awaitReady() {}

  @Override
  public RequestHandle request(Request request, Request.Listener listener) {
    responsive &= !request.name().equals(unresponsiveFromName);
    listeners.put(request.name(), listener);
    CompletableFuture<Void> releaseCall = new CompletableFuture<>();
    releaseCalls.put(request.name(), releaseCall);
    responses.add(() -> listener.granted(1, validityFactory.get()));
    return () -> {
      releaseCall.complete(null);
      return CompletableFuture.runAsync(() -> {}, responses::add);
    };
  }

  @Override
  public <T> CompletableFuture<T> execute(StoreQuery<T> query) {
    return new CompletableFuture<>();
  }

  @Override
  public void flush() {
    while (responsive && responses.poll() instanceof Runnable response) {
      response.run();
    }
  }

  @Override
  public StoreUnavailableException getOutage() {
    return new StoreUnavailableException("The fake store does not respond.", Duration.ZERO, null);
  }

  @Override
  public void close() {}

  @Override
  public boolean isValid() {
    validityCheckCount.incrementAndGet();
    return valid;
  }

  @Override
  public Duration getSafetyMargin() {
    return SAFETY_MARGIN;
  }
}
