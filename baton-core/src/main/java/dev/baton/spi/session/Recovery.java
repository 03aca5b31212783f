package dev.baton.spi.session;

import dev.baton.spi.session.BatchResult.Grace;
import dev.baton.spi.session.BatchResult.OverdueSession;
import dev.baton.spi.session.BatchResult.Status;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * One session's part in one epoch: it reports, sponsors other sessions, and completes timeouts. See
 * {@link SessionProtocol} for the rules.
 */
final class Recovery {
  private final Duration grace;
  private final String sessionId;
  private final Membership membership;
  private final SilenceObserver observer;
  private final SendQueue sendQueue;

  /** The commands without a result. They are valid only in this epoch. */
  private final List<PendingCommand> commands = new ArrayList<>();

  private @Nullable Grace currentGrace;
  private @Nullable PendingCommand report;
  private boolean observesDeadSession;
  private boolean needsConfirmation;
  private OptionalLong nextTimeoutNanos = OptionalLong.empty();

  /** A session whose {@code grace} is zero is no member, and only evicts. */
  Recovery(
      Duration grace,
      String sessionId,
      Membership membership,
      SilenceObserver observer,
      SendQueue sendQueue) {
    this.grace = grace;
    this.sessionId = sessionId;
    this.membership = membership;
    this.observer = observer;
    this.sendQueue = sendQueue;
  }

  /** Returns whether the epoch of {@code status} has ended its grace without this session. */
  static boolean isExcluded(Status status, String sessionId, Membership membership) {
    return membership.isAdmitted()
        && status.grace() == null
        && status.view() != null
        && !Membership.isAdmittedIn(status.view(), sessionId);
  }

  /** Returns whether it has queued an eviction, after which waiting requests must be sent again. */
  boolean handleStatus(Batch batch, Status status, long nowNanos) {
    commands.removeIf(command -> !command.needsResult());
    nextTimeoutNanos = OptionalLong.empty();
    if (grace.isPositive()) {
      currentGrace = status.grace();
      updateMembership(status);
    }
    if (currentGrace != null && hasTimedOut(observer.getGraceEndNanos(grace), batch, status)) {
      submitOnce(new Command.EndGrace());
    }
    boolean evicts = false;
    observesDeadSession = false;
    for (Map.Entry<OverdueSession, Long> entry : observer.observe(status, nowNanos).entrySet()) {
      OverdueSession session = entry.getKey();
      if (hasTimedOut(entry.getValue(), batch, status)) {
        evicts |= submitOnce(new Command.EvictSession(session.sessionId(), session.sequence()));
      } else {
        observesDeadSession |= observer.isInitialObservation(session, entry.getValue());
      }
    }
    return evicts;
  }

  /** Queues the restores of the records that the client knows. */
  void restoreRecords(List<Command> restores) {
    restores.forEach(this::submit);
  }

  /** Queues the report once every record is restored, and returns whether it did. */
  boolean submitReport() {
    if (currentGrace == null
        || report != null
        || commands.stream()
            .anyMatch(command ->
                command.needsResult() && command.toCommand() instanceof Command.RestoreRecord)) {
      return false;
    }
    report = submit(membership.createReport());
    return true;
  }

  /** Returns whether the grace period could still end without this session. */
  boolean isReportPending() {
    return currentGrace != null && (report == null || report.needsResult());
  }

  /** Returns whether the session may acquire locks. */
  boolean isComplete() {
    return !observesDeadSession
        && (grace.isZero() || (currentGrace == null && membership.isAdmitted()));
  }

  boolean isInGrace() {
    return currentGrace != null;
  }

  /** Returns when the next eviction or the end of the grace period is due. */
  OptionalLong getNextTimeoutNanos() {
    return nextTimeoutNanos;
  }

  /** Returns true once after each status in which a timeout lacked only a confirmed primary. */
  boolean pollConfirmationRequest() {
    boolean requested = needsConfirmation;
    needsConfirmation = false;
    return requested;
  }

  /** Returns at least 1 ms. */
  Duration getMaxGraceRemaining(long nowNanos) {
    return Duration.ofNanos(Math.max(observer.getGraceEndNanos(grace) - nowNanos, 1_000_000));
  }

  /** Describes the members that have not reported, or else this session's possible sponsors. */
  List<String> getAwaitedMembers() {
    List<String> sessionIds =
        currentGrace != null
            ? currentGrace.missingSessionIds()
            : membership.isAdmitted() ? List.of() : membership.getSessionIds(true);
    return sessionIds.stream().map(membership::describeMember).toList();
  }

  /** Drops all commands, before the session enters another epoch or ends. */
  void cancel() {
    commands.forEach(PendingCommand::markResultReceived);
  }

  private void updateMembership(Status status) {
    BatchResult.View view = status.view();
    if (view == null) {
      return;
    }
    if (currentGrace != null) {
      membership.extendView(view);
      return;
    }
    membership.replaceView(view, sessionId);
    List<String> candidates = membership.getSessionIds(false);
    if (membership.isAdmitted() && !candidates.isEmpty()) {
      submitOnce(new Command.Admit(candidates));
    }
  }

  /**
   * A timeout counts only if this server was still the primary when it passed. On a replaced
   * primary, sessions are silent because they have moved.
   */
  private boolean hasTimedOut(long dueAtNanos, Batch batch, Status status) {
    if (status.leaseStartNanos() - dueAtNanos >= 0) {
      return true;
    }
    if (batch.createdAtNanos() - dueAtNanos >= 0) {
      needsConfirmation = true;
    } else if (nextTimeoutNanos.isEmpty() || dueAtNanos - nextTimeoutNanos.getAsLong() < 0) {
      nextTimeoutNanos = OptionalLong.of(dueAtNanos);
    }
    return false;
  }

  private boolean submitOnce(Command command) {
    if (commands.stream().anyMatch(pending -> pending.toCommand().equals(command))) {
      return false;
    }
    submit(command);
    return true;
  }

  private PendingCommand submit(Command command) {
    PendingCommand pending = new PendingCommand(command);
    commands.add(pending);
    sendQueue.add(pending);
    return pending;
  }
}
