package dev.baton.internal.memory;

import dev.baton.Holder;
import dev.baton.internal.support.ProcessId;
import dev.baton.internal.support.Ticker;
import dev.baton.spi.Request;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** A request in a {@link MemoryServer}, and then its grant. */
final class MemoryRequest {
  /** Shared by all servers, so that tokens also rise from one private store to the next. */
  private static final AtomicLong LAST_TOKEN = new AtomicLong();

  final MemoryStore client;
  final Request request;
  final Request.Listener listener;
  private long firstToken;
  private long grantedAtNanos;

  MemoryRequest(MemoryStore client, Request request, Request.Listener listener) {
    this.client = client;
    this.request = request;
    this.listener = listener;
  }

  void grant() {
    int tokenCount = request.tokens();
    long nowMicros = System.currentTimeMillis() * 1000;
    long lastToken = LAST_TOKEN.updateAndGet(last -> Math.max(last, nowMicros) + tokenCount);
    firstToken = lastToken - tokenCount + 1;
    grantedAtNanos = Ticker.SYSTEM.nanoTime();
    listener.granted(firstToken, client);
  }

  boolean hasToken(long token) {
    return token >= firstToken && token - firstToken < request.tokens();
  }

  Holder toHolder() {
    ProcessId process = ProcessId.current();
    Duration age = Duration.ofNanos(Ticker.SYSTEM.nanoTime() - grantedAtNanos);
    return new Holder(process.host(), process.pid(), request.mode().toString(), firstToken, age);
  }
}
