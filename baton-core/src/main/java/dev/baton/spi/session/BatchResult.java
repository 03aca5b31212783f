package dev.baton.spi.session;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The store's response to one [Batch].
///
/// A store that can lose data takes these steps, atomically with the batch's commands:
///
/// 1. It starts an [Epoch] if its marker is missing, its server's identity has changed, or a `JOIN`
///    names another epoch of the same or a higher generation. A new epoch has no sessions or
///    requests, keeps the records and the highest token, and is in its grace period.
/// 2. Unless the batch is a `JOIN`, another epoch gives [EpochChanged].
/// 3. If the batch names this epoch, a stored batch number below [Batch#acknowledgedNumber] gives
///    [SessionMissing]. So does a missing session, unless a `JOIN` has no acknowledged number.
/// 4. A stored batch number of at least [Batch#number] gives [Stale].
/// 5. A `JOIN` creates a missing session. If its grace is not zero, it becomes a [Member]. The
///    store raises its token to at least [Batch#highestToken].
/// 6. A `JOIN` or `HEARTBEAT` renews the session. After the grace period, it admits the session if
///    at most one other member is admitted.
///
/// The store grants without regard to the grace period and admission, because the client sends no
/// `Acquire` before both are complete.
public sealed interface BatchResult {

  /**
   * The response to {@link Batch.Kind#JOIN}: the store has the session.
   *
   * @param effectiveLease how long the store keeps the session without a heartbeat
   * @param previousBatchNumber the session's stored batch number before this batch, or 0
   */
  record Joined(Epoch epoch, Duration effectiveLease, long previousBatchNumber, Status status)
      implements BatchResult {}

  /**
   * The store has executed a heartbeat or work batch.
   *
   * @param results one for each command; empty if the driver has passed all of them to {@link
   *     SessionProtocol#handleCommandResult}
   * @param isNumberStored whether the store has recorded {@link Batch#number} for the session
   * @param status null for a work batch
   */
  record Applied(List<CommandResult> results, boolean isNumberStored, @Nullable Status status)
      implements BatchResult {}

  /** Nothing was executed, because the store's epoch is not {@link Batch#epoch}. */
  record EpochChanged() implements BatchResult {}

  /** Nothing was executed, because the store lacks the session or one of its earlier batches. */
  record SessionMissing() implements BatchResult {}

  /** Nothing was executed, because the store has executed the batch with {@code storedNumber}. */
  record Stale(long storedNumber) implements BatchResult {}

  /** The commands without a result must be sent again, as must all later batches. */
  record Retry() implements BatchResult {}

  /**
   * The state of the store after a join or a heartbeat, and its commands.
   *
   * @param leaseStartNanos a time on the protocol's clock at or before {@link
   *     Batch#createdAtNanos}, at which this server was confirmed to be the primary
   * @param revokedRequestIds the session's requests with a revocation mark
   * @param sequence this renewal's number. It exceeds that of every earlier renewal of any session
   *     in this epoch, whatever the store's clock does
   * @param highestToken at least every token issued, and the store's clock if tokens follow it; 0
   *     if the store cannot lose tokens
   * @param overdueSessions some or all sessions whose deadlines have passed on the store's clock
   * @param view null if its version is {@link Batch#viewVersion}, but never null for a join
   * @param grace null after the grace period
   */
  record Status(
      long leaseStartNanos,
      List<Long> revokedRequestIds,
      long sequence,
      long highestToken,
      List<OverdueSession> overdueSessions,
      @Nullable View view,
      @Nullable Grace grace) {

    /** Returns the status of a store with {@link Epoch#PERMANENT} that expires sessions itself. */
    public static Status of(long leaseStartNanos) {
      return new Status(leaseStartNanos, List.of(), 0, 0, List.of(), null, null);
    }
  }

  /**
   * A session that the store nominates for eviction.
   *
   * @param sequence the {@link Status#sequence} of its last renewal
   * @param wallClockMillis the {@link Batch#wallClockMillis} of its last renewal
   */
  record OverdueSession(String sessionId, long sequence, Duration lease, long wallClockMillis) {}

  /**
   * All members of an epoch.
   *
   * @param version rises when a member joins, is admitted or is removed, and when the grace ends
   */
  record View(long version, List<Member> members) {}

  /**
   * A session that takes part in recovery.
   *
   * @param process {@code pid@host}, for log messages
   */
  record Member(String sessionId, String process, boolean isAdmitted) {}

  /**
   * A grace period that has not ended.
   *
   * @param age the time since the epoch started, on the store's clock
   * @param startWallClockMillis the {@link Batch#wallClockMillis} of the batch that started it,
   *     which is 0 for a work batch
   * @param missingSessionIds up to ten sessions that are in a reported view and have not reported
   */
  record Grace(Duration age, long startWallClockMillis, List<String> missingSessionIds) {}
}
