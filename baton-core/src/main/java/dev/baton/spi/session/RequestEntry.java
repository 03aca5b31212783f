package dev.baton.spi.session;

import dev.baton.spi.Request;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One request and its state, which only {@link RequestTable} changes. */
final class RequestEntry implements PendingOperation {
  enum State {
    ACQUIRING,
    HELD,
    /** Granted in an earlier epoch, and not yet restored in the current one. */
    RECLAIMING,
    RELEASING,
    DONE
  }

  final long id;
  final Request request;
  final Request.Listener listener;
  State state = State.ACQUIRING;
  long firstToken;

  /** Whether it has been in a batch of the current session, so that the store may have it. */
  boolean sent;

  /** Whether its revocation arrived before its grant. */
  boolean revokedBeforeGrant;

  @Nullable CompletableFuture<Boolean> releaseFuture;

  RequestEntry(long id, Request request, Request.Listener listener) {
    this.id = id;
    this.request = request;
    this.listener = listener;
  }

  boolean isGranted() {
    return state == State.HELD || state == State.RECLAIMING;
  }

  @Override
  public Command toCommand() {
    return switch (state) {
      case ACQUIRING -> new Command.Acquire(id, request);
      case HELD, RECLAIMING -> new Command.Reclaim(id, request, firstToken);
      case RELEASING, DONE -> new Command.Release(id, request);
    };
  }

  @Override
  public boolean needsResult() {
    return state != State.HELD && state != State.DONE;
  }

  @Override
  public boolean needsCompleteState() {
    return state == State.ACQUIRING;
  }
}
