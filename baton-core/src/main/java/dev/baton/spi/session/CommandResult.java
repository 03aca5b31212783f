package dev.baton.spi.session;

import dev.baton.StoreUnavailableException;

/** The store's response to one {@link Command}. */
public sealed interface CommandResult {
  CommandResult DONE = new Done();
  CommandResult NOT_GRANTED = new NotGranted();
  CommandResult RECLAIM_FAILED = new ReclaimFailed();

  /** The command has taken effect. */
  record Done() implements CommandResult {}

  /** The request holds the lock, and has reserved consecutive tokens from {@code firstToken}. */
  record Granted(long firstToken) implements CommandResult {}

  /** The lock is taken. */
  record NotGranted() implements CommandResult {}

  /** The store will never accept the request. The reason completes "it was refused because …". */
  record Rejected(String reason) implements CommandResult {}

  /** Another client may have held the lock since the grant. */
  record ReclaimFailed() implements CommandResult {}

  /** The result of a query. */
  record Value(Object value) implements CommandResult {}

  /** This query failed. Other commands and the session are not affected. */
  record Failed(StoreUnavailableException cause) implements CommandResult {}
}
