package dev.baton.simulation;

import static dev.baton.simulation.Promise.BOUNDED_CALLS;
import static dev.baton.simulation.Promise.LIVENESS;
import static dev.baton.simulation.Promise.LIVE_HOLDER_KEEPS_LOCK;
import static dev.baton.simulation.Promise.LOSS_NOTIFICATION;
import static dev.baton.simulation.Promise.NOTHING_LEFT_BEHIND;
import static dev.baton.simulation.Promise.ONE_HOLDER;
import static dev.baton.simulation.Promise.QUICK_RECOVERY;
import static dev.baton.simulation.Promise.RECORDS_SURVIVE;
import static dev.baton.simulation.Promise.RISING_TOKENS;
import static dev.baton.simulation.Promise.SAFETY_MARGIN;

import java.util.List;

/** A safety guard, the promise that depends on it, and the source edits that remove it. */
record Guard(String name, Promise promise, List<Edit> edits) {

  /**
   * A replacement in one source file.
   *
   * @param sourceFile the end of its path, without {@code .java}
   * @param oldText must occur exactly once; a space matches any white space
   */
  record Edit(String sourceFile, String oldText, String newText) {}

  Guard(String name, Promise promise, Edit... edits) {
    this(name, promise, List.of(edits));
  }

  static final List<Guard> ALL =
      List.of(
          new Guard(
              "session deadline",
              ONE_HOLDER,
              new Edit("session/SessionDeadline", "nanoClock.getAsLong() - deadline < 0", "true")),
          new Guard(
              "safety margin",
              ONE_HOLDER,
              new Edit("StoreSettings", "lease.minus(margin())", "lease")),
          new Guard(
              "lease counts from the send time",
              SAFETY_MARGIN,
              new Edit(
                  "SessionProtocol",
                  ".renew(status.leaseStartNanos())",
                  ".renew(nanoClock.getAsLong())")),
          new Guard(
              "effective lease",
              ONE_HOLDER,
              new Edit(
                  "SessionProtocol",
                  "Durations.min(settings.lease(), join.effectiveLease())",
                  "settings.lease()")),
          new Guard(
              "expiry is permanent",
              ONE_HOLDER,
              new Edit("SessionProtocol", "checkExpiry(); return sendQueue", "return sendQueue"),
              new Edit(
                  "session/SessionDeadline",
                  "deadlineNanos.compareAndSet(deadline, EXPIRED);",
                  "return false;"),
              new Edit("session/SessionDeadline", "if (isValid()) {", "{")),
          new Guard(
              "responses to requeued batches are ignored",
              ONE_HOLDER,
              new Edit("SendQueue", "batch.equals(inFlight.peek())", "!inFlight.isEmpty()")),
          new Guard(
              "epoch check on grants",
              ONE_HOLDER,
              new Edit("SessionProtocol", "|| !epochId.equals(epoch.id())", "")),
          new Guard(
              "session check on grants",
              ONE_HOLDER,
              new Edit("SessionProtocol", "|| !sessionId.equals(this.sessionId)", "")),
          new Guard(
              "no grant after a release",
              LIVENESS,
              new Edit(
                  "RequestTable",
                  "entry == null || entry.state != State.ACQUIRING",
                  "entry == null")),
          new Guard(
              "release of a failed try",
              LIVENESS,
              new Edit("RequestTable", "var _ = release(entry);", "remove(entry);")),
          new Guard(
              "revocations are acknowledged",
              NOTHING_LEFT_BEHIND,
              new Edit(
                  "SessionProtocol",
                  "if (!handleRevocation(requestId))",
                  "if (!handleRevocation(requestId) && false)")),
          new Guard(
              "recovery: reclaim in a new epoch",
              ONE_HOLDER,
              new Edit("RequestTable", "setState(entry, State.RECLAIMING); first.add(entry);", "")),
          new Guard(
              "recovery: no acquire during the grace",
              ONE_HOLDER,
              new Edit(
                  "session/Recovery",
                  "currentGrace == null && membership.isAdmitted()",
                  "membership.isAdmitted()")),
          new Guard(
              "recovery: no acquire before admission",
              ONE_HOLDER,
              new Edit(
                  "session/Recovery",
                  "currentGrace == null && membership.isAdmitted()",
                  "currentGrace == null")),
          new Guard(
              "recovery: the view only grows in a grace",
              ONE_HOLDER,
              new Edit(
                  "session/Recovery",
                  "membership.extendView(view);",
                  "boolean admitted = membership.isAdmitted(); membership.replaceView(view, sessionId); membership.admitted = admitted;"),
              new Edit("session/Membership", "private boolean admitted;", "boolean admitted;")),
          new Guard(
              "recovery: reclaim before the report",
              ONE_HOLDER,
              new Edit(
                  "SessionProtocol",
                  "!requests.isReclaiming() && requireNonNull(recovery).submitReport()",
                  "recovery.submitReport()"),
              new Edit(
                  "session/Recovery",
                  "report = submit(membership.createReport());",
                  "report = submit(membership.createReport()); sendQueue.requeueInFlight(List.of(report));")),
          new Guard(
              "recovery: report before renewal",
              ONE_HOLDER,
              new Edit(
                  "SessionProtocol",
                  "if (!requests.isReclaiming() && !requireNonNull(recovery).isReportPending()) {",
                  "{")),
          new Guard(
              "recovery: commands end with their epoch",
              ONE_HOLDER,
              new Edit("SessionProtocol", "recovery.cancel();", "")),
          new Guard(
              "recovery: no return to an earlier epoch",
              ONE_HOLDER,
              new Edit(
                  "SimulatedStore",
                  "batch.epoch().generation() >= state.epoch.generation()",
                  "batch.epoch().id().isEmpty() && batch.epoch().generation() == state.epoch.generation()")),
          new Guard(
              "recovery: confirmed eviction",
              ONE_HOLDER,
              new Edit(
                  "session/Recovery",
                  "hasTimedOut(entry.getValue(), batch, status)",
                  "nowNanos - entry.getValue() >= 0")),
          new Guard(
              "recovery: confirmed grace timeout",
              ONE_HOLDER,
              new Edit(
                  "session/Recovery",
                  "hasTimedOut(observer.getGraceEndNanos(grace), batch, status)",
                  "nowNanos - observer.getGraceEndNanos(grace) >= 0")),
          new Guard(
              "recovery: eviction on the client's clock",
              ONE_HOLDER,
              new Edit(
                  "SilenceObserver",
                  "known != null ? known : computeEvictionTime(session, nowNanos)",
                  "firstSampleNanos")),
          new Guard(
              "recovery: wall clock check of a new client",
              ONE_HOLDER,
              new Edit(
                  "SilenceObserver",
                  "Math.max(getMinObservation(lease).toNanos(), remaining.toNanos())",
                  "getMinObservation(lease).toNanos()")),
          new Guard(
              "recovery: grace on the client's clock",
              ONE_HOLDER,
              new Edit(
                  "session/Recovery",
                  "hasTimedOut(observer.getGraceEndNanos(grace), batch, status)",
                  "(currentGrace.age().compareTo(grace) >= 0 || hasTimedOut(observer.getGraceEndNanos(grace), batch, status))")),
          new Guard(
              "recovery: highest token in a join",
              RISING_TOKENS,
              new Edit(
                  "SessionProtocol",
                  "Math.max(requests.getHighestToken(), tokenBound.getBound(nowNanos))",
                  "0")),
          new Guard(
              "recovery: records are restored",
              RECORDS_SURVIVE,
              new Edit("session/Recovery", "restores.forEach(this::submit);", "")),
          new Guard(
              "recovery: early completion",
              QUICK_RECOVERY,
              new Edit(
                  "session/Membership",
                  "new Command.Report(admitted,",
                  "new Command.Report(false,")),
          new Guard(
              "engine: a lease follows its session",
              ONE_HOLDER,
              new Edit("DefaultLease", "&& getValidity().isValid()", "")),
          new Guard(
              "engine: a new token for each handoff",
              RISING_TOKENS,
              new Edit("StoreRequest", "return nextToken++;", "return nextToken;")),
          new Guard(
              "engine: release of a cancelled grant",
              LIVENESS,
              new Edit("LockTable", "var _ = lease.closeAsync();", "")),
          new Guard(
              "engine: rollback within the deadline",
              BOUNDED_CALLS,
              new Edit("MultiLockAcquirer", ".rollBackAsync(deadlineNanos)", ".closeAsync()")),
          new Guard(
              "engine: loss of an expired lease is reported",
              LOSS_NOTIFICATION,
              new Edit("DefaultLease", "if (!valid) { markLost(getLossReason()); }", "")),
          // The guards of the store are removed from its model, not from a real store.
          new Guard(
              "store: batch numbers",
              LIVENESS,
              new Edit("SimulatedStore", "batch.number() <= storedNumber", "false"),
              new Edit(
                  "SimulatedStore",
                  "session.lastBatchNumber = batch.number();",
                  "session.lastBatchNumber = Math.max(storedNumber, batch.number());")),
          new Guard(
              "store: epoch check on batches",
              LIVE_HOLDER_KEEPS_LOCK,
              new Edit("SimulatedStore", "if (!isJoin && !namesEpoch) {", "if (false) {"),
              new Edit("SessionProtocol", "grace.isZero() || shuttingDown", "true")),
          new Guard(
              "store: rollback check",
              ONE_HOLDER,
              new Edit("SimulatedStore", "storedNumber < batch.acknowledgedNumber()", "false")),
          new Guard(
              "store: admission needs a sponsor",
              ONE_HOLDER,
              new Edit("SimulatedMembers", ".count() <= 1", ".count() >= 0")),
          new Guard(
              "store: union of the reported views",
              ONE_HOLDER,
              new Edit(
                  "SimulatedMembers",
                  "expectedIds.addAll(report.viewSessionIds());",
                  "if (expectedIds.isEmpty()) { expectedIds.addAll(report.viewSessionIds()); }")),
          new Guard(
              "store: two admitted reporters",
              ONE_HOLDER,
              new Edit(
                  "SimulatedMembers",
                  "reportedAsAdmittedIds.size() >= 2",
                  "reportedAsAdmittedIds.size() >= 1")));
}
