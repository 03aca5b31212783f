package dev.baton.spi.session;

import dev.baton.spi.Request;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.VersionedRecord;
import java.time.Duration;
import java.util.List;

/**
 * One operation of a {@link Batch}. A command may be sent any number of times, so a store must
 * execute it idempotently. Unless stated otherwise, its result is {@link CommandResult#DONE}.
 */
public sealed interface Command {

  /** A command for one request, whose id is unique within the session. */
  sealed interface RequestCommand extends Command {
    long requestId();

    Request request();
  }

  /**
   * Grants the request, or else enqueues it if {@link Request#queues}. The result is {@link
   * CommandResult.Granted}, {@link CommandResult#NOT_GRANTED} or {@link CommandResult.Rejected}.
   */
  record Acquire(long requestId, Request request) implements RequestCommand {}

  /**
   * Restores a grant from an earlier epoch. The result is {@link CommandResult#RECLAIM_FAILED} if
   * the store does not have the grant, and its grace period is over or another holder conflicts.
   */
  record Reclaim(long requestId, Request request, long firstToken) implements RequestCommand {}

  /** Removes the request, whether it is granted, queued or absent. */
  record Release(long requestId, Request request) implements RequestCommand {}

  /** Replaces the token of a grant, and makes all later tokens of the store exceed it. */
  record UpdateToken(long requestId, Request request, long firstToken) implements RequestCommand {}

  /** Deletes the revocation mark of a request that no longer exists. */
  record AcknowledgeRevocation(long requestId) implements Command {}

  /** Removes an overdue session with its requests, if its last renewal still has this sequence. */
  record EvictSession(String sessionId, long sequence) implements Command {}

  /**
   * Tells the store that the session has reclaimed its grants and restored its records. During the
   * grace period, the store marks the session as reported, and as admitted if {@code wasAdmitted}.
   * These marks count until the grace period ends, also if the session is removed. It ends when
   * every session in any reported view has reported, and at least two have reported as admitted.
   * After the grace period, the command does nothing.
   */
  record Report(boolean wasAdmitted, List<String> viewSessionIds) implements Command {}

  /** Ends the grace period, because it has timed out. */
  record EndGrace() implements Command {}

  /** Admits those of the members that exist. The sender is their sponsor. */
  record Admit(List<String> sessionIds) implements Command {}

  /**
   * Writes a record as of {@code record.age()} ago, unless the store has the same or a higher
   * version. {@code retention} counts from that time.
   */
  record RestoreRecord(String name, VersionedRecord record, Duration retention)
      implements Command {}

  /** Removes an ended session of this client with its requests. */
  record RemoveSession(String sessionId) implements Command {}

  /**
   * The last command of a session.
   *
   * @param isEmpty whether all requests have been released, so that the store can remove the
   *     session now. A session with grants must remain until it expires
   */
  record CloseSession(boolean isEmpty) implements Command {}

  /** The result is {@link CommandResult.Value} or {@link CommandResult.Failed}. */
  record Query(StoreQuery<?> query) implements Command {}

  /**
   * A query of lock state that only one store defines. It has the same results as {@link Query}.
   *
   * @param <T> the type of the value
   */
  non-sealed interface Extension<T> extends Command {
    Class<T> getResultType();
  }
}
