package dev.baton.spi.session;

import java.util.concurrent.CompletableFuture;

/** An operation whose command is the same in every attempt. */
final class PendingCommand implements PendingOperation {
  final CompletableFuture<Object> future = new CompletableFuture<>();

  private final Command command;
  private boolean hasResult;

  PendingCommand(Command command) {
    this.command = command;
  }

  @Override
  public Command toCommand() {
    return command;
  }

  /** {@code CloseSession} is not repeated but created again, from the state at that time. */
  @Override
  public boolean needsResult() {
    return !hasResult && !future.isDone() && !(command instanceof Command.CloseSession);
  }

  /** Needed because {@link #future} completes only later, in an event. */
  void markResultReceived() {
    hasResult = true;
  }

  boolean isQuery() {
    return command instanceof Command.Query || command instanceof Command.Extension<?>;
  }

  @Override
  public boolean needsCompleteState() {
    return command instanceof Command.Query(var query) ? query.readsLockState() : isQuery();
  }
}
