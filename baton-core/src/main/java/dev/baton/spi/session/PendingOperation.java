package dev.baton.spi.session;

/** An element of the {@link SendQueue}, which is sent repeatedly until it needs no result. */
sealed interface PendingOperation permits RequestEntry, PendingCommand {

  /** Returns the command for the operation's current state. */
  Command toCommand();

  /** Returns whether the operation must be sent again if its batch gets no result. */
  boolean needsResult();

  /** Returns whether the operation must not be sent before the session's recovery is complete. */
  boolean needsCompleteState();
}
