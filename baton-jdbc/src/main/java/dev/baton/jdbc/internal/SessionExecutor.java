package dev.baton.jdbc.internal;

import dev.baton.internal.support.Ticker;
import dev.baton.jdbc.internal.table.EpochState;
import dev.baton.jdbc.internal.table.EpochTable;
import dev.baton.jdbc.internal.table.OwnerRow;
import dev.baton.jdbc.internal.table.OwnerTable.Header;
import dev.baton.jdbc.internal.table.OwnerTable.Marker;
import dev.baton.jdbc.internal.table.RequestRow;
import dev.baton.jdbc.internal.table.Tables;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.VersionedRecord;
import dev.baton.spi.rounds.Link;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.BatchResult;
import dev.baton.spi.session.BatchResult.Applied;
import dev.baton.spi.session.BatchResult.Status;
import dev.baton.spi.session.Command;
import dev.baton.spi.session.CommandResult;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Executes the heartbeats and commands of a link, from one join to the next. */
final class SessionExecutor {
  private final JoinedSession session;
  private final Tables tables;
  private final long epochSeenAtNanos;
  private final PollScheduler pollScheduler = new PollScheduler(Ticker.SYSTEM);
  private final GrantNotifier notifier;
  private final LockWriter lockWriter;
  private final LockInspector inspector;
  private final MembershipWriter membership;
  private final SessionReaper reaper;

  /** {@code epochSeenAtNanos} is a time after the start of the session's epoch. */
  SessionExecutor(JoinedSession session, long epochSeenAtNanos) {
    this.session = session;
    this.tables = session.tables;
    this.epochSeenAtNanos = epochSeenAtNanos;
    this.notifier = new GrantNotifier(session, pollScheduler);
    this.lockWriter = new LockWriter(session, pollScheduler);
    this.inspector = new LockInspector(session);
    this.membership = new MembershipWriter(session);
    this.reaper = new SessionReaper(session, lockWriter, membership);
  }

  /** Returns the status after a join. */
  Status readStatus(Batch batch) throws SQLException {
    JoinedSession.Verified<Supplier<@Nullable EpochState>> read =
        session.runVerifiedRead(
            batch,
            Marker.REQUESTS,
            () -> tables.epochs().deferReadState(EpochTable.NO_VIEW, session.ownerId));
    return createStatus(batch, read.header(), session.verifyState(read.value().get()), true);
  }

  /** Takes one round trip, and locks only the session's own row. */
  Status renewSession(Batch batch, Link.EventListener listener) throws SQLException {
    record Heartbeat(
        List<Header> headers,
        Supplier<@Nullable EpochState> state,
        List<RequestRow> notifications) {}
    Heartbeat heartbeat =
        tables
            .transactions()
            .runWrite(() -> {
              tables.owners().renewOwner(session.ownerId, batch, batch.acknowledgedNumber());
              return new Heartbeat(
                  tables
                      .owners()
                      .deferReadHeader(Marker.REQUESTS, session.epochId, session.ownerId, false),
                  tables.epochs().deferReadState(batch.viewVersion(), session.ownerId),
                  session.requests.deferReadNotifications(session.ownerId));
            });
    Header header = heartbeat.headers().getFirst();
    EpochState state = session.verifyState(heartbeat.state().get());
    session.verifyBatch(batch, header);
    notifier.deliverNotifications(heartbeat.notifications(), listener);
    if (reaper.planWork(state)) {
      listener.resendRequests();
    }
    return createStatus(batch, header, state, state.viewVersion() != batch.viewVersion());
  }

  Applied executeCommands(Batch batch, List<Command> commands, Link.EventListener listener)
      throws SQLException {
    switch (commands.getFirst()) {
      case Command.Acquire _, Command.Reclaim _, Command.Release _ -> {
        var changes = commands.stream().map(Command.RequestCommand.class::cast).toList();
        return new Applied(lockWriter.applyCommands(batch, changes, listener), true, null);
      }
      case Command.Query(var query) -> {
        boolean isWrite =
            query instanceof StoreQuery.Revoke || query instanceof StoreQuery.WriteRecord;
        List<?> values = executeQueries(batch, query, commands);
        return new Applied(
            values.stream().<CommandResult>map(CommandResult.Value::new).toList(), isWrite, null);
      }
      case Command.RestoreRecord _ -> restoreRecords(batch, commands);
      case Command.Report report -> membership.storeReport(batch, report);
      case Command.Admit(List<String> sessionIds) -> membership.admitSessions(batch, sessionIds);
      case Command.EndGrace _ ->
          membership.endGrace(batch, Duration.ofNanos(batch.createdAtNanos() - epochSeenAtNanos));
      case Command.EvictSession(String sessionId, long sequence) ->
          reaper.evictSession(batch, sessionId, sequence);
      case Command.RemoveSession(String sessionId) ->
          reaper.evictSession(batch, sessionId, Long.MAX_VALUE);
      case Command.CloseSession _ -> reaper.evictSession(batch, batch.sessionId(), Long.MAX_VALUE);
      case Command.UpdateToken _, Command.AcknowledgeRevocation _, Command.Extension<?> _ ->
          throw new IllegalArgumentException("The SQL store cannot execute " + commands);
    }
    return new Applied(Collections.nCopies(commands.size(), CommandResult.DONE), true, null);
  }

  void pollNotifications(Link.EventListener listener) throws SQLException {
    notifier.pollNotifications(listener);
  }

  /** See {@link PollScheduler#getPollDelay}. */
  Duration getPollDelay(int waiterCount, Duration idleTime) {
    return pollScheduler.getPollDelay(waiterCount, idleTime);
  }

  /** Returns whether work may remain. */
  boolean runMaintenance() throws SQLException {
    boolean hasMoreNotifications = notifier.clearNotifications();
    return reaper.runStep() || hasMoreNotifications;
  }

  /** Only inspects come in groups. */
  private List<?> executeQueries(Batch batch, StoreQuery<?> first, List<Command> commands)
      throws SQLException {
    return switch (first) {
      case StoreQuery.Inspect _ ->
          inspector.readHolders(
              batch,
              commands.stream()
                  .map(command -> ((StoreQuery.Inspect) ((Command.Query) command).query()).name())
                  .toList());
      case StoreQuery.ListLocks(String prefix, String cursor) ->
          List.of(inspector.listLocks(batch, prefix, cursor));
      case StoreQuery.Revoke(String name, long token) ->
          List.of(lockWriter.revokeGrant(batch, name, token));
      case StoreQuery.ReadRecord(String name) ->
          List.of(
              session
                  .runVerifiedRead(
                      batch, Marker.JOBS, () -> tables.jobRecords().deferReadRecord(name))
                  .value()
                  .stream()
                  .findAny());
      case StoreQuery.WriteRecord write -> List.of(writeRecord(batch, write));
    };
  }

  private boolean writeRecord(Batch batch, StoreQuery.WriteRecord write) throws SQLException {
    VersionedRecord record = new VersionedRecord(write.version(), write.text(), Duration.ZERO);
    IntSupplier updateCount =
        tables
            .transactions()
            .runWrite(() -> {
              beginRecordWrite(batch);
              return tables
                  .jobRecords()
                  .deferWriteRecord(write.name(), record, write.retention(), write.version());
            });
    return updateCount.getAsInt() > 0;
  }

  /** The sorted order prevents deadlocks. */
  private void restoreRecords(Batch batch, List<Command> commands) throws SQLException {
    List<Command.RestoreRecord> restores =
        commands.stream()
            .map(Command.RestoreRecord.class::cast)
            .sorted(Comparator.comparing(Command.RestoreRecord::name))
            .toList();
    tables
        .transactions()
        .runVoidWrite(() -> {
          beginRecordWrite(batch);
          for (Command.RestoreRecord restore : restores) {
            VersionedRecord record = restore.record();
            var _ =
                tables
                    .jobRecords()
                    .deferWriteRecord(
                        restore.name(), record, restore.retention(), record.version() - 1);
          }
        });
  }

  private void beginRecordWrite(Batch batch) throws SQLException {
    session.readHeader(batch, Marker.JOBS, true);
    tables.transactions().getDialect().requireDurableCommit(tables.getExecutor());
    tables.owners().storeProgress(session.ownerId, batch.number(), 0);
  }

  /** Whether a session needs a sponsor changes only with the view. */
  private Status createStatus(Batch batch, Header header, EpochState state, boolean hasAllOwners)
      throws SQLException {
    OwnerRow owner =
        state
            .findOwner(batch.sessionId())
            .orElseThrow(() -> new BatchRefusedException(new BatchResult.SessionMissing()));
    if (hasAllOwners && MembershipWriter.needsNoSponsor(state, owner)) {
      membership.admitWithoutSponsor(batch);
      return readStatus(batch);
    }
    return new Status(
        batch.createdAtNanos(),
        List.of(),
        owner.renewalSequence(),
        Math.max(header.highestToken(), header.nowMicros()),
        state.owners().stream()
            .filter(other -> other.isOverdue() && !other.isEvicted() && !other.equals(owner))
            .map(other ->
                new BatchResult.OverdueSession(
                    other.sessionId(),
                    other.renewalSequence(),
                    other.lease(),
                    other.clientClockMillis()))
            .toList(),
        hasAllOwners ? createView(state) : null,
        state.isInGrace()
            ? new BatchResult.Grace(
                state.age(), state.clientClockMillis(), state.missingSessionIds())
            : null);
  }

  private static BatchResult.View createView(EpochState state) {
    return new BatchResult.View(
        state.viewVersion(),
        state.owners().stream()
            .filter(OwnerRow::isMember)
            .map(owner ->
                new BatchResult.Member(owner.sessionId(), owner.process(), owner.isAdmitted()))
            .toList());
  }
}
