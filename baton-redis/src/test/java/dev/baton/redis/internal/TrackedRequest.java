package dev.baton.redis.internal;

import dev.baton.StoreUnavailableException;
import dev.baton.spi.LockStore;
import dev.baton.spi.Request;
import dev.baton.spi.RequestHandle;
import dev.baton.spi.Validity;
import java.util.concurrent.CompletableFuture;

/** A request that a test sends directly to a store, and its outcome. */
final class TrackedRequest implements Request.Listener {
  static final long REFUSED = 0;

  final CompletableFuture<Long> token = new CompletableFuture<>();
  volatile String rejection;
  Request request;
  RequestHandle handle;
  LockStore store;

  @Override
  public void granted(long firstToken, Validity validity) {
    token.complete(firstToken);
  }

  @Override
  public void refused() {
    token.complete(REFUSED);
  }

  @Override
  public void rejected(String reason) {
    rejection = reason;
  }

  @Override
  public void revoked() {
    lost("revoked");
  }

  @Override
  public void failed(StoreUnavailableException outage) {
    token.completeExceptionally(outage);
  }

  @Override
  public void lost(String reason) {
    token.obtrudeException(new AssertionError(reason));
  }
}
