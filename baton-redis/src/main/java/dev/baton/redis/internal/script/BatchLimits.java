package dev.baton.redis.internal.script;

import dev.baton.spi.Mode;
import dev.baton.spi.Request;
import dev.baton.spi.session.BatchLimit;
import dev.baton.spi.session.Command;

/** Limits one batch to what Redis executes in one or two milliseconds. */
public final class BatchLimits {
  private static final int MAX_COMMANDS = 128;

  /** Fits into an empty socket buffer, so that an application thread never blocks in a write. */
  private static final int MAX_COMMANDS_ON_CALLER = 4;

  /** Higher, because all grants must be reclaimed within one lease, also over a slow network. */
  private static final int MAX_COMMANDS_WHILE_RECLAIMING = 512;

  private static final int MAX_TOTAL_NAME_LENGTH = 64 * 1024;

  /** A command on a shared lock, a session or a record accesses several fields, or a large one. */
  private static final int MAX_EXPENSIVE_COMMANDS = 64;

  private int expensiveCommandCount;
  private int totalNameLength;

  private BatchLimits() {}

  /** Returns a limit for one batch, which an application thread sends if {@code onCaller}. */
  public static BatchLimit newLimit(boolean onCaller, boolean reclaiming) {
    int maxCommands =
        onCaller
            ? MAX_COMMANDS_ON_CALLER
            : reclaiming ? MAX_COMMANDS_WHILE_RECLAIMING : MAX_COMMANDS;
    return new BatchLimit(maxCommands, _ -> true, new BatchLimits()::tryAdd);
  }

  private boolean tryAdd(Command command) {
    if (command instanceof Command.RequestCommand requestCommand) {
      Request request = requestCommand.request();
      totalNameLength += request.name().length();
      if (totalNameLength > MAX_TOTAL_NAME_LENGTH || request.mode().kind() == Mode.Kind.EXCLUSIVE) {
        return totalNameLength <= MAX_TOTAL_NAME_LENGTH;
      }
    }
    return ++expensiveCommandCount <= MAX_EXPENSIVE_COMMANDS;
  }
}
