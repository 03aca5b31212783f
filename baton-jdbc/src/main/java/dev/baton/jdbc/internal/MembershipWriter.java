package dev.baton.jdbc.internal;

import dev.baton.jdbc.internal.table.EpochState;
import dev.baton.jdbc.internal.table.EpochTable;
import dev.baton.jdbc.internal.table.EpochTable.Reports;
import dev.baton.jdbc.internal.table.Format1Migration;
import dev.baton.jdbc.internal.table.OwnerRow;
import dev.baton.jdbc.internal.table.OwnerTable.Marker;
import dev.baton.jdbc.internal.table.Tables;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.Command;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Changes the members and the grace period of an epoch, under the lock of its namespace. */
record MembershipWriter(JoinedSession session) {

  /** The statements of a change. {@code state} has all owners. */
  @FunctionalInterface
  interface Change<T> {
    T apply(EpochState state) throws SQLException;
  }

  /** Returns whether the store may admit {@code owner}. {@code state} must have all owners. */
  static boolean needsNoSponsor(EpochState state, OwnerRow owner) {
    return !state.isInGrace()
        && owner.isMember()
        && !owner.isAdmitted()
        && state.owners().stream().filter(other -> other.isMember() && other.isAdmitted()).count()
            <= 1;
  }

  /** Runs {@code change} in a transaction that verifies {@code batch} and stores its number. */
  <T> T runChange(Batch batch, Change<T> change) throws SQLException {
    Tables tables = session.tables;
    return tables
        .transactions()
        .runWrite(() -> {
          var _ = tables.epochs().deferLockNamespace();
          var state = tables.epochs().deferReadState(EpochTable.NO_VIEW, session.ownerId);
          session.readHeader(batch, Marker.REQUESTS, true);
          EpochState verified = session.verifyState(state.get());
          tables.owners().storeProgress(session.ownerId, batch.number(), 0);
          return change.apply(verified);
        });
  }

  void admitWithoutSponsor(Batch batch) throws SQLException {
    runChange(
        batch,
        state ->
            admitOwners(
                state.findOwner(batch.sessionId()).stream()
                    .filter(owner -> needsNoSponsor(state, owner))
                    .toList()));
  }

  void admitSessions(Batch batch, List<String> sessionIds) throws SQLException {
    Set<String> candidateIds = new HashSet<>(sessionIds);
    runChange(
        batch,
        state ->
            admitOwners(
                state.owners().stream()
                    .filter(owner -> candidateIds.contains(owner.sessionId()))
                    .toList()));
  }

  void storeReport(Batch batch, Command.Report report) throws SQLException {
    runChange(batch, state -> state.isInGrace() && addReport(state, batch.sessionId(), report));
  }

  /** {@code observedTime} is how long this client has known the epoch, on its monotonic clock. */
  void endGrace(Batch batch, Duration observedTime) throws SQLException {
    runChange(
        batch,
        state -> {
          if (!state.isInGrace() || observedTime.compareTo(state.minGrace()) < 0) {
            return false;
          }
          if (state.minGrace().isPositive()) {
            new Format1Migration(session.tables).complete();
          }
          session.tables.epochs().endGrace();
          return true;
        });
  }

  private boolean addReport(EpochState state, String sessionId, Command.Report report)
      throws SQLException {
    EpochTable epochs = session.tables.epochs();
    List<Reports> rows = epochs.deferReadReports();
    session.tables.getExecutor().flush();
    Reports reports = rows.getFirst();
    if (!reports.reportedIds().add(sessionId)) {
      return false;
    }
    reports.missingIds().addAll(report.viewSessionIds());
    reports.missingIds().removeAll(reports.reportedIds());
    int admittedCount = reports.admittedCount() + (report.wasAdmitted() ? 1 : 0);
    if (report.wasAdmitted()) {
      admitOwners(state.findOwner(sessionId).stream().toList());
    }
    if (reports.missingIds().isEmpty() && admittedCount >= 2 && state.minGrace().isZero()) {
      epochs.endGrace();
    } else {
      epochs.storeReports(new Reports(reports.reportedIds(), reports.missingIds(), admittedCount));
    }
    return true;
  }

  /** Returns whether the view has changed. */
  private boolean admitOwners(List<OwnerRow> owners) throws SQLException {
    List<Long> ownerIds =
        owners.stream()
            .filter(owner -> owner.isMember() && !owner.isAdmitted())
            .map(OwnerRow::ownerId)
            .toList();
    if (!ownerIds.isEmpty()) {
      session.tables.owners().admitOwners(ownerIds);
      session.tables.epochs().incrementViewVersion();
    }
    return !ownerIds.isEmpty();
  }
}
