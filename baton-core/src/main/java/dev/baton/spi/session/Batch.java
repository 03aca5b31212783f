package dev.baton.spi.session;

import java.util.Collections;
import java.util.List;

/** One immutable message from a session to its store. Batches are compared by identity. */
public final class Batch {
  /** What the store does before it executes the commands. */
  public enum Kind {
    /** Creates or renews the session in the store's current epoch. It has no commands. */
    JOIN,
    /** Renews the session. */
    HEARTBEAT,
    /** Nothing. */
    WORK
  }

  /** The state of the session when the batch was created. */
  record Header(
      Kind kind,
      String sessionId,
      Epoch epoch,
      long number,
      long acknowledgedNumber,
      long createdAtNanos,
      long wallClockMillis,
      long viewVersion,
      long highestToken,
      boolean holdsLocks) {}

  private final Header header;
  private final List<Command> commands;

  /** The source of the command at the same index. */
  final List<PendingOperation> operations;

  Batch(Header header, List<Command> commands, List<PendingOperation> operations) {
    this.header = header;
    this.commands = Collections.unmodifiableList(commands);
    this.operations = operations;
  }

  public Kind kind() {
    return header.kind();
  }

  public String sessionId() {
    return header.sessionId();
  }

  /** The epoch that the client last joined. */
  public Epoch epoch() {
    return header.epoch();
  }

  /** Increases with each batch, so that the store can refuse one that a later one overtook. */
  public long number() {
    return header.number();
  }

  /** The last batch number that the store has recorded for this session and epoch, or 0. */
  public long acknowledgedNumber() {
    return header.acknowledgedNumber();
  }

  /** The client's wall clock when the batch was created. It is 0 for a work batch. */
  public long wallClockMillis() {
    return header.wallClockMillis();
  }

  /** The version of the last {@link BatchResult.View} that the session has received. */
  public long viewVersion() {
    return header.viewVersion();
  }

  /** A time on the protocol's clock before the batch was sent. */
  public long createdAtNanos() {
    return header.createdAtNanos();
  }

  /** For a join, a bound on the tokens issued so far. The store's new tokens must exceed it. */
  public long highestToken() {
    return header.highestToken();
  }

  /** Whether the session has grants, which it reclaims after a join. */
  public boolean holdsLocks() {
    return header.holdsLocks();
  }

  /** The commands, in the order of execution. */
  public List<Command> commands() {
    return commands;
  }

  @Override
  public String toString() {
    return "Batch[" + header + ", " + commands + "]";
  }
}
