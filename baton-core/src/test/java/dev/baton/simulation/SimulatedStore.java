package dev.baton.simulation;

import static dev.baton.simulation.Scenario.LEASE_NANOS;

import dev.baton.simulation.SimulatedLocks.RequestKey;
import dev.baton.spi.Request;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.VersionedRecord;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.BatchResult;
import dev.baton.spi.session.BatchResult.OverdueSession;
import dev.baton.spi.session.Command;
import dev.baton.spi.session.CommandResult;
import dev.baton.spi.session.Epoch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * One server that takes the steps of {@link BatchResult}. Unlike the real stores, it removes an
 * evicted session's requests immediately, and its records never age.
 */
@SuppressWarnings("BadInstanceof") // A pattern binds the result of a lookup that can be null.
final class SimulatedStore {
  private static final Duration LEASE = Duration.ofNanos(LEASE_NANOS);

  /** {@code publishedCount} is the number of grant messages sent to the session so far. */
  record Response(BatchResult result, long publishedCount) {}

  /** A grant to a waiter. {@code number} counts the messages of one session and epoch. */
  record GrantMessage(
      String epoch, String sessionId, long number, long requestId, long firstToken) {}

  private record Renewal(long deadlineNanos, long sequence, long wallClockMillis) {}

  private static final class Session {
    final Set<Long> revokedRequestIds = new LinkedHashSet<>();
    Renewal renewal;
    long lastBatchNumber;
    long publishedCount;

    Session copy() {
      Session copy = new Session();
      copy.revokedRequestIds.addAll(revokedRequestIds);
      copy.renewal = renewal;
      copy.lastBatchNumber = lastBatchNumber;
      copy.publishedCount = publishedCount;
      return copy;
    }
  }

  /** Everything that a data loss deletes. */
  static final class State {
    private final Map<String, Session> sessions = new LinkedHashMap<>();
    private final Map<String, VersionedRecord> records = new HashMap<>();

    /** Null from a data loss until the next batch. */
    private Epoch epoch;

    private SimulatedLocks locks;
    private SimulatedMembers members;
    private long startNanos;
    private long startWallClockMillis;
    private long sequence;
    private long lastToken;
  }

  final SimulatedClock clock;
  private final String name;
  private final Consumer<GrantMessage> publisher;
  private State state = new State();
  private int epochCount;
  private boolean rolledBack;

  SimulatedStore(String name, SimulatedClock clock, Consumer<GrantMessage> publisher) {
    this.name = name;
    this.clock = clock;
    this.publisher = publisher;
  }

  /** Starts an epoch whose grace period has ended. */
  void initialize() {
    startEpoch(0, 0);
    state.members.endGrace();
  }

  void loseData() {
    state = new State();
  }

  State createBackup() {
    State backup = new State();
    state.sessions.forEach((id, session) -> backup.sessions.put(id, session.copy()));
    backup.records.putAll(state.records);
    backup.epoch = state.epoch;
    backup.locks = state.epoch == null ? null : state.locks.copy();
    backup.members = state.epoch == null ? null : state.members.copy();
    backup.startNanos = state.startNanos;
    backup.startWallClockMillis = state.startWallClockMillis;
    backup.sequence = state.sequence;
    backup.lastToken = state.lastToken;
    return backup;
  }

  void restoreBackup(State backup) {
    state = backup;
    rolledBack = true;
  }

  Set<String> getSessionIds() {
    return state.sessions.keySet();
  }

  boolean hasEpoch(String id) {
    return state.epoch != null && state.epoch.id().equals(id);
  }

  long getGeneration() {
    return state.epoch == null ? 0 : state.epoch.generation();
  }

  /** Also true while the next batch is certain to start an epoch. */
  boolean isRecovering() {
    return state.epoch == null || rolledBack || state.members.isInGrace();
  }

  boolean hasLockState() {
    return (state.epoch != null && !state.locks.isEmpty())
        || state.sessions.values().stream().anyMatch(each -> !each.revokedRequestIds.isEmpty());
  }

  /** Returns whether the store would keep the session's grants, if it had any. */
  boolean protectsSession(String sessionId) {
    return isRecovering() || state.members.isAdmitted(sessionId);
  }

  /** Returns whether no client could now be granted {@code name} in place of this token's grant. */
  boolean protectsGrant(String name, long token) {
    return isRecovering() || state.locks.findGrant(name, token) != null;
  }

  /** Returns for how long {@link #protectsGrant} remains true if the holder sends nothing more. */
  long getProtectedNanos(String name, long token) {
    if (state.epoch == null || rolledBack) {
      return LEASE_NANOS;
    }
    long endNanos = state.members.isInGrace() ? state.startNanos + LEASE_NANOS : 0;
    if (state.locks.findGrant(name, token) instanceof RequestKey key) {
      endNanos = Math.max(endNanos, state.sessions.get(key.sessionId()).renewal.deadlineNanos());
    }
    return endNanos - clock.nanoTime();
  }

  Response execute(Batch batch, long leaseStartNanos) {
    boolean isJoin = batch.kind() == Batch.Kind.JOIN;
    boolean namesEpoch = batch.epoch().equals(state.epoch);
    if (state.epoch == null
        || (isJoin && !namesEpoch && batch.epoch().generation() >= state.epoch.generation())) {
      startEpoch(batch.epoch().generation(), batch.wallClockMillis());
    }
    if (!isJoin && !namesEpoch) {
      return new Response(new BatchResult.EpochChanged(), 0);
    }
    Session session = state.sessions.get(batch.sessionId());
    long storedNumber = session == null ? 0 : session.lastBatchNumber;
    if ((session == null && !isJoin) || (namesEpoch && storedNumber < batch.acknowledgedNumber())) {
      return new Response(new BatchResult.SessionMissing(), 0);
    }
    if (batch.number() <= storedNumber) {
      return new Response(new BatchResult.Stale(storedNumber), 0);
    }
    if (session == null) {
      session = new Session();
      state.sessions.put(batch.sessionId(), session);
      state.members.add(batch.sessionId());
      state.lastToken = Math.max(state.lastToken, batch.highestToken());
    }
    session.lastBatchNumber = batch.number();
    boolean renews = batch.kind() != Batch.Kind.WORK;
    if (renews) {
      session.renewal =
          new Renewal(clock.nanoTime() + LEASE_NANOS, ++state.sequence, batch.wallClockMillis());
      state.members.admitWithoutSponsor(batch.sessionId());
    }
    List<CommandResult> results = new ArrayList<>();
    for (Command command : batch.commands()) {
      results.add(executeCommand(batch.sessionId(), session, command));
    }
    BatchResult.Status status = renews ? createStatus(batch, session, leaseStartNanos) : null;
    return new Response(
        isJoin
            ? new BatchResult.Joined(state.epoch, LEASE, storedNumber, status)
            : new BatchResult.Applied(results, true, status),
        session.publishedCount);
  }

  @Override
  public String toString() {
    return "%s with sessions %s%s%s"
        .formatted(name, state.sessions.keySet(), state.locks, isRecovering() ? ", in grace" : "");
  }

  private void startEpoch(long clientGeneration, long wallClockMillis) {
    long generation = Math.max(clientGeneration, clock.nanoTime() / 1000) + 1;
    state.epoch = new Epoch(generation, name + "-" + ++epochCount);
    state.sessions.clear();
    state.locks = new SimulatedLocks(this::reserveTokens, this::publishGrant);
    state.members = new SimulatedMembers();
    state.startNanos = clock.nanoTime();
    state.startWallClockMillis = wallClockMillis;
    state.sequence = 0;
    rolledBack = false;
  }

  private BatchResult.Status createStatus(Batch batch, Session session, long leaseStartNanos) {
    SimulatedMembers members = state.members;
    boolean hasView =
        batch.kind() == Batch.Kind.JOIN || batch.viewVersion() != members.getVersion();
    return new BatchResult.Status(
        leaseStartNanos,
        List.copyOf(session.revokedRequestIds),
        state.sequence,
        Math.max(state.lastToken, clock.nanoTime() / 1000),
        findOverdueSessions(),
        hasView ? members.getView() : null,
        members.isInGrace()
            ? new BatchResult.Grace(
                Duration.ofNanos(clock.nanoTime() - state.startNanos),
                state.startWallClockMillis,
                members.getMissingIds())
            : null);
  }

  private CommandResult executeCommand(String sessionId, Session session, Command command) {
    switch (command) {
      case Command.Acquire(long requestId, Request request) -> {
        // A session that evicted itself earlier in this batch must not leave a request behind.
        return state.sessions.containsKey(sessionId)
            ? state.locks.acquire(new RequestKey(sessionId, requestId), request)
            : CommandResult.NOT_GRANTED;
      }
      case Command.Reclaim(long requestId, Request request, long firstToken) -> {
        RequestKey key = new RequestKey(sessionId, requestId);
        return state.locks.reclaim(key, request, firstToken, state.members.isInGrace());
      }
      case Command.Query(StoreQuery<?> query) -> {
        return new CommandResult.Value(executeQuery(query));
      }
      case Command.Release(long requestId, _) ->
          state.locks.release(new RequestKey(sessionId, requestId));
      case Command.AcknowledgeRevocation(long requestId) ->
          session.revokedRequestIds.remove(requestId);
      case Command.EvictSession(String id, long sequence) -> {
        if (state.sessions.get(id) instanceof Session overdue
            && overdue.renewal.sequence() == sequence) {
          removeSession(id);
        }
      }
      case Command.RemoveSession(String id) -> removeSession(id);
      case Command.CloseSession(boolean isEmpty) -> {
        if (isEmpty) {
          removeSession(sessionId);
        }
      }
      case Command.Report report -> state.members.report(sessionId, report);
      case Command.EndGrace _ -> state.members.endGrace();
      case Command.Admit(List<String> ids) -> ids.forEach(state.members::admit);
      case Command.RestoreRecord(String name, VersionedRecord record, _) ->
          writeRecord(name, record);
      default -> throw new UnsupportedOperationException("Not simulated: " + command);
    }
    return CommandResult.DONE;
  }

  private Object executeQuery(StoreQuery<?> query) {
    return switch (query) {
      case StoreQuery.Inspect(String name) -> state.locks.inspect(name);
      case StoreQuery.Revoke(String name, long token) -> revoke(name, token);
      case StoreQuery.ReadRecord(String name) -> Optional.ofNullable(state.records.get(name));
      case StoreQuery.WriteRecord(String name, long version, String text, _) ->
          writeRecord(name, new VersionedRecord(version, text, Duration.ZERO));
      case StoreQuery.ListLocks _ -> throw new UnsupportedOperationException("Not simulated");
    };
  }

  private boolean writeRecord(String name, VersionedRecord record) {
    return state
        .records
        .merge(name, record, (stored, _) -> stored.version() > record.version() ? stored : record)
        .equals(record);
  }

  private void publishGrant(RequestKey key, long firstToken) {
    // The owner is null while its own removal is in progress.
    if (state.sessions.get(key.sessionId()) instanceof Session owner) {
      publisher.accept(
          new GrantMessage(
              state.epoch.id(),
              key.sessionId(),
              ++owner.publishedCount,
              key.requestId(),
              firstToken));
    }
  }

  private void removeSession(String id) {
    if (state.sessions.remove(id) != null) {
      state.members.remove(id);
      state.locks.releaseAll(id);
    }
  }

  private boolean revoke(String name, long token) {
    if (state.locks.findGrant(name, token) instanceof RequestKey key) {
      state.sessions.get(key.sessionId()).revokedRequestIds.add(key.requestId());
      return true;
    }
    return false;
  }

  /** Also limits each deadline, which a clock that has stepped back would otherwise extend. */
  private List<OverdueSession> findOverdueSessions() {
    long nowNanos = clock.nanoTime();
    List<OverdueSession> overdue = new ArrayList<>();
    state.sessions.forEach((id, session) -> {
      Renewal last = session.renewal;
      if (last.deadlineNanos() <= nowNanos) {
        overdue.add(new OverdueSession(id, last.sequence(), LEASE, last.wallClockMillis()));
      } else if (last.deadlineNanos() > nowNanos + LEASE_NANOS) {
        session.renewal =
            new Renewal(nowNanos + LEASE_NANOS, last.sequence(), last.wallClockMillis());
      }
    });
    return overdue;
  }

  /** Tokens follow the clock in microseconds, so that they also rise after a data loss. */
  private long reserveTokens(Request request) {
    long firstToken = Math.max(state.lastToken + 1, clock.nanoTime() / 1000);
    state.lastToken = firstToken + request.tokens() - 1;
    return firstToken;
  }
}
