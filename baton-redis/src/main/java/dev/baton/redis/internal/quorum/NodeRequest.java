package dev.baton.redis.internal.quorum;

import dev.baton.StoreUnavailableException;
import dev.baton.redis.internal.store.Shard;
import dev.baton.spi.Request;
import dev.baton.spi.Validity;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A {@link QuorumRequest}'s request on one node. The owner's lock guards it. After its release, the
 * owner ignores its state.
 */
final class NodeRequest implements Request.Listener {
  /** The quorum request that it is part of. */
  interface Owner {
    /** Runs {@code update} under the owner's lock, and then advances the owner's phase. */
    void updateState(Runnable update);

    void handleRevocation();
  }

  private final Shard shard;
  private final Owner owner;
  private final long requestId;
  private @Nullable Validity grant;
  private long firstToken;
  private boolean refused;
  private boolean failed;
  private boolean lost;
  private boolean grantTaken;
  private boolean tokenUpdateSent;
  private boolean tokenUpdateStored;

  NodeRequest(Shard shard, Request request, Owner owner) {
    this.shard = shard;
    this.owner = owner;
    this.requestId = shard.submitRequest(request, this);
  }

  boolean isHeld() {
    return grant != null && !isClosed();
  }

  boolean isClosed() {
    return refused || failed || lost || (grant != null && !grant.isValid());
  }

  boolean wasRefused() {
    return refused;
  }

  boolean hasFailed() {
    return failed;
  }

  long getFirstToken() {
    return firstToken;
  }

  /** Returns the grant on the first call while it is held, and null on every other call. */
  @Nullable Validity takeGrant() {
    if (grantTaken || !isHeld()) {
      return null;
    }
    grantTaken = true;
    return grant;
  }

  /** Returns whether all later tokens of this node will exceed {@code token}. */
  boolean hasTokenAtLeast(long token) {
    return isHeld() && (firstToken >= token || tokenUpdateStored);
  }

  /** Stores {@code token} on the node. Returns false, and does nothing, on a repeated call. */
  boolean updateToken(long token) {
    if (tokenUpdateSent) {
      return false;
    }
    tokenUpdateSent = true;
    shard.updateToken(requestId, token, () -> owner.updateState(() -> tokenUpdateStored = true));
    return true;
  }

  CompletableFuture<?> release() {
    return shard.release(requestId);
  }

  @Override
  public void granted(long token, Validity validity) {
    owner.updateState(() -> {
      firstToken = token;
      grant = validity;
    });
  }

  @Override
  public void refused() {
    owner.updateState(() -> refused = true);
  }

  @Override
  public void rejected(String reason) {
    throw new IllegalStateException(
        "A quorum never requests permits, but a node rejected a request: " + reason);
  }

  @Override
  public void revoked() {
    owner.handleRevocation();
  }

  @Override
  public void failed(StoreUnavailableException outage) {
    owner.updateState(() -> failed = true);
  }

  @Override
  public void lost(String reason) {
    owner.updateState(() -> lost = true);
  }
}
