package dev.baton.spi.session;

import static java.util.Objects.requireNonNull;

import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.Durations;
import dev.baton.spi.Request;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.Validity;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// The client side of a session with one store: join, heartbeat, expiry, retry, reclaim, outage and
/// shutdown. It is a deterministic state machine with no I/O, thread or lock.
///
/// A _driver_ owns the connection. It takes a [Batch] from [#pollBatch], sends it, and passes the
/// response to [#handleResult], in the order of the batches. Several batches may be in flight. It
/// also calls [#checkExpiry] periodically. The driver serializes all calls, except those marked
/// thread-safe. Listeners and futures are notified through its event executor, which must run the
/// events in order and only after the driver has released its lock.
///
/// ## Session states
///
/// | State | Sends | Next state |
/// |---|---|---|
/// | Joining | one `JOIN` | `Joined`: Active if the session was so in this epoch, else Recovering |
/// | Recovering | reclaims, records, a report; no `Acquire` | Grace over and admitted: Active |
/// | Active | `HEARTBEAT`, `WORK` | [#beginShutdown], then the result of `CloseSession`: Closed |
/// | Ended | nothing | Grants are lost. Joining follows at once, with a new session id |
/// | Closed | nothing | none |
///
/// A lost connection, `EpochChanged` and `SessionMissing` lead to Joining with the same session id
/// and deadline. The deadline, `RECLAIM_FAILED` and [#endSession] lead to Ended, or to Closed
/// during a shutdown.
///
/// ## Recovery
///
/// An [Epoch] starts with a _grace period_, in which holders reclaim their grants. It may end only
/// when no valid session of an earlier epoch can have an unreclaimed grant. The clients keep the
/// list of those sessions, so this works after a total loss of data. [BatchResult] gives the
/// store's part.
///
/// 1. **View.** A session keeps the last member list that the store returned. During a grace period
///    it only adds to that list.
/// 2. **Admission.** A session acquires locks only once it is admitted. An admitted session, its
///    _sponsor_, admits it after adding it to its own view. If at most one other session is
///    admitted, it needs no sponsor.
/// 3. **Report.** In a new epoch, a session reclaims its grants, restores the records that its
///    client knows, and then reports its view and whether it was admitted.
/// 4. **Completion.** The grace period ends when all members of the reported views have reported,
///    and two of them were admitted. The view of an admitted session has all older members, and a
///    younger one is in its sponsor's view. If it had no sponsor, one of any two others is younger.
/// 5. **No return.** A session never enters an epoch of a lower generation, or one that ended its
///    grace period without it, or one that has lost an acknowledged batch. It makes the store start
///    a new epoch instead.
/// 6. **Confirmed timeouts.** Otherwise the grace period lasts for `grace`, which is at least every
///    lease. A client measures it, and the silence of an overdue session, on its monotonic clock.
///    It completes the timeout only if the server was confirmed as the primary afterwards.
///
/// ## Request states
///
/// | State | Command | Next state |
/// |---|---|---|
/// | `ACQUIRING` | `Acquire` | Granted: `HELD`. Refused or rejected: `DONE` |
/// | `HELD` | none | New epoch: `RECLAIMING`. Session ended: `DONE` |
/// | `RECLAIMING` | `Reclaim` | Reclaimed: `HELD`. Session ended: `DONE` |
/// | `RELEASING` | `Release` | Released, or session ended: `DONE` |
///
/// [#release] leads to `RELEASING`, or to `DONE` if the request was never sent. An `ACQUIRING`
/// request outlives its session, and is sent again in the next one.
///
/// ## Clocks
///
/// The store keeps a session for one lease after a heartbeat _arrives_, on its own clock. The
/// client treats it as valid until `leaseStartNanos + lease - margin`, on the injected monotonic
/// clock. `leaseStartNanos` is no later than the time when the heartbeat was _sent_, and the margin
/// covers the difference in clock rates, so the client always expires first. A driver passes an
/// earlier time if the send time proves too little: the last confirmation of a primary that can be
/// replaced, or the previous heartbeat if the store registers heartbeats late. The store's clock
/// can step, so it only nominates a session for eviction: see `SilenceObserver`.
///
/// ## Races
///
/// 1. **Lost response.** The batch is sent again, followed by all later ones, with new numbers and
///    with each request's current state. Results for the old batches are ignored, and the store
///    must not execute an old batch after a newer one.
/// 2. **Late response.** Expiry is permanent, and is checked before each result is handled, so a
///    late heartbeat response cannot make a session valid again.
/// 3. **Late heartbeat.** A store that was paused can renew an ended session from buffered
///    heartbeats. The client removes that session, one margin after it ended.
/// 4. **Grant and release.** A grant counts only for an `ACQUIRING` request. A request that was
///    ever sent is released in the store, also when an outage has failed it.
/// 5. **Grant and data loss.** A grant counts only in the session and epoch that the client has
///    joined. The deadline is not extended until the session has reported, so an unreclaimed grant
///    expires before the grace period times out.
/// 6. **Grant and revocation.** A revocation that arrives first is delivered after the grant.
/// 7. **Copied process.** Two processes that start from one memory snapshot have one session. Each
///    joins again before it sends a command, and ends the session if the store has a batch number
///    that it did not send.
public final class SessionProtocol {
  /** Prevents a busy loop when every response asks for another heartbeat. */
  private static final long MIN_HEARTBEAT_DELAY_NANOS = Duration.ofMillis(2).toNanos();

  private static final long MIN_RECOVERY_POLL_NANOS = Duration.ofMillis(5).toNanos();

  private record EndedSession(String id, long removeAtNanos) {}

  private final StoreSettings settings;
  private final Duration grace;
  private final SessionEnvironment environment;
  private final LongSupplier nanoClock;
  private final Supplier<String> storeName;
  private final Executor events;
  private final SendQueue sendQueue = new SendQueue();
  private final RequestTable requests;
  private final BatchNumbers batchNumbers;
  private final KnownRecords knownRecords = new KnownRecords();
  private final TokenBound tokenBound;
  private final RecoveryMessages messages;
  private final Deque<EndedSession> endedSessions = new ArrayDeque<>();
  private final CompletableFuture<Boolean> readyFuture = new CompletableFuture<>();
  private final CompletableFuture<Boolean> shutdownFuture = new CompletableFuture<>();

  private volatile String sessionId;
  private volatile Epoch epoch = Epoch.NONE;
  private volatile @Nullable StoreUnavailableException outage;

  // These two are null until the session's first join.
  private @Nullable SessionDeadline deadline;
  private @Nullable Recovery recovery;

  /** Belongs to {@link #epoch}, and outlasts a session. */
  private @Nullable SilenceObserver observer;

  private Membership membership = new Membership();
  private boolean joined;
  private boolean shuttingDown;
  private boolean closed;
  private long heartbeatIntervalNanos;
  private long nextHeartbeatAtNanos;
  private long recoveryStartNanos;
  private long lastRenewalWallClockMillis;

  /**
   * Creates a protocol in the state Joining.
   *
   * @param grace the longest grace period. With zero, the session takes no part in recovery: it
   *     acquires locks at once, and loses its grants in a new epoch
   * @param storeName names the store in messages, for example "Redis at host:6379"
   * @param events defers an event until the driver has released its lock
   */
  public SessionProtocol(
      StoreSettings settings,
      Duration grace,
      SessionEnvironment environment,
      Supplier<String> storeName,
      Executor events) {
    this.settings = settings;
    this.grace = grace;
    this.environment = environment;
    this.nanoClock = environment.nanoClock();
    this.storeName = storeName;
    this.events = events;
    this.requests = new RequestTable(sendQueue, events);
    this.batchNumbers = new BatchNumbers(environment.entropy());
    this.tokenBound = new TokenBound(settings.lease());
    this.messages = new RecoveryMessages(storeName, grace, settings.heartbeat());
    this.sessionId = environment.sessionIds().get();
    this.heartbeatIntervalNanos = settings.heartbeat().toNanos();
    this.nextHeartbeatAtNanos = nanoClock.getAsLong();
  }

  // Input from the engine. These methods create no events.

  /** Queues a request, and returns its id. */
  public long submitRequest(Request request, Request.Listener listener) {
    expediteDeferredFailure();
    return requests.add(request, listener).id;
  }

  /** Implements {@link dev.baton.spi.RequestHandle#release}. */
  public CompletableFuture<?> release(long requestId) {
    return requests.release(requests.find(requestId));
  }

  /** Queues a query. It fails on an outage, and during a long recovery if it reads lock state. */
  public <T> CompletableFuture<T> submitQuery(StoreQuery<T> query) {
    if (query instanceof StoreQuery.Inspect(String name)) {
      resendWaiters(name);
    }
    return query.castFuture(submitCommand(new Command.Query(query)));
  }

  /** Like {@link #submitQuery}, for a query that only the driver's store defines. */
  public <T> CompletableFuture<T> submitExtension(Command.Extension<T> query) {
    return submitCommand(query).thenApply(query.getResultType()::cast);
  }

  /**
   * Replaces the token of a grant, for a driver that combines the grants of several stores. The
   * event {@code onStored} runs when the store has the token, unless the request has already ended.
   */
  public void updateToken(long requestId, long firstToken, Runnable onStored) {
    RequestEntry entry = requests.find(requestId);
    if (entry != null) {
      requests.setToken(entry, firstToken);
      var _ =
          submitCommand(new Command.UpdateToken(requestId, entry.request, firstToken))
              .thenRun(onStored);
    }
  }

  // Output to the store. These methods create no events.

  /** Returns the time until {@link #pollBatch} returns a batch; zero or less if it does now. */
  public long getNanosUntilNextBatch() {
    if (closed || (!joined && sendQueue.hasInFlight())) {
      return heartbeatIntervalNanos;
    }
    return !joined || hasUnsent() ? 0 : getNanosUntilHeartbeat();
  }

  /** Starts the batch that is due, if any. A heartbeat also carries commands. */
  public @Nullable Batch pollBatch(BatchLimit limit) {
    if (getNanosUntilNextBatch() > 0) {
      return null;
    }
    if (!joined) {
      return startBatch(Batch.Kind.JOIN, limit);
    }
    return startBatch(
        getNanosUntilHeartbeat() <= 0 ? Batch.Kind.HEARTBEAT : Batch.Kind.WORK, limit);
  }

  /**
   * Starts a batch, for a driver with its own schedule.
   *
   * @param kind {@code JOIN} if and only if {@link #isJoined} is false
   */
  public Batch startBatch(Batch.Kind kind, BatchLimit limit) {
    if (joined == (kind == Batch.Kind.JOIN)) {
      throw new IllegalStateException("Cannot start a " + kind + " batch when joined is " + joined);
    }
    long nowNanos = nanoClock.getAsLong();
    boolean renews = kind != Batch.Kind.WORK;
    if (renews) {
      nextHeartbeatAtNanos = nowNanos + heartbeatIntervalNanos;
    }
    return sendQueue.startBatch(
        new Batch.Header(
            kind,
            sessionId,
            epoch,
            batchNumbers.nextNumber(),
            batchNumbers.getAcknowledgedNumber(),
            nowNanos,
            renews ? environment.wallClock().getAsLong() : 0,
            membership.getViewVersion(),
            joined ? 0 : Math.max(requests.getHighestToken(), tokenBound.getBound(nowNanos)),
            requests.holdsLocks()),
        joined ? limit : BatchLimit.NO_COMMANDS,
        needsClose() ? () -> new Command.CloseSession(requests.areAllReleasing()) : null);
  }

  /** Sends the batches in flight again, and a heartbeat, for example on a new route. */
  public void requeueInFlight() {
    sendQueue.requeueInFlight(List.of());
    scheduleHeartbeatNow();
  }

  /** Joins again, and sends everything without a result again. */
  public void handleConnectionLoss() {
    requests.resendIncomplete();
    batchNumbers.handleConnectionLoss();
    joined &= epoch.equals(Epoch.PERMANENT);
    scheduleHeartbeatNow();
  }

  /** Sends all waiting requests again, because a grant notification may have been lost. */
  public void resendWaiters() {
    requests.getWaiters().forEach(sendQueue::add);
  }

  /** Like {@link #resendWaiters()}, for one lock. */
  public void resendWaiters(String name) {
    requests.getWaiters(name).forEach(sendQueue::add);
  }

  /** Makes a heartbeat due. */
  public void scheduleHeartbeatNow() {
    nextHeartbeatAtNanos = nanoClock.getAsLong();
  }

  /** Moves the next heartbeat forward to {@code maxDelay} from now, but to no less than 2 ms. */
  public void scheduleHeartbeatWithin(Duration maxDelay) {
    long dueAtNanos =
        nanoClock.getAsLong() + Math.max(maxDelay.toNanos(), MIN_HEARTBEAT_DELAY_NANOS);
    if (dueAtNanos - nextHeartbeatAtNanos < 0) {
      nextHeartbeatAtNanos = dueAtNanos;
    }
  }

  /**
   * Returns true once for each timeout that needs a new confirmation of the primary. The driver
   * calls it after each result, and schedules a heartbeat when it has the confirmation.
   */
  public boolean pollConfirmationRequest() {
    return recovery != null && recovery.pollConfirmationRequest();
  }

  /** Delays the next heartbeat by one interval, for a driver that expects to schedule it itself. */
  public void skipHeartbeat() {
    nextHeartbeatAtNanos += heartbeatIntervalNanos;
  }

  // Input from the store.

  /**
   * Checks expiry, and then returns whether {@code batch} is the oldest batch in flight. If not, it
   * has been requeued or its session has ended, and its response must be ignored.
   */
  public boolean acceptsResult(Batch batch) {
    checkExpiry();
    return sendQueue.isAwaitingResult(batch);
  }

  /** Completes {@code batch}. Returns false, and ignores the result, unless it is accepted. */
  public boolean handleResult(Batch batch, BatchResult result) {
    if (!acceptsResult(batch)) {
      return false;
    }
    switch (result) {
      case BatchResult.Joined join -> handleJoined(batch, join);
      case BatchResult.Applied applied -> handleApplied(batch, applied);
      case BatchResult.SessionMissing _ -> handleSessionMissing();
      case BatchResult.EpochChanged _ -> joinAgain();
      case BatchResult.Stale(long number) when batchNumbers.isFromAnotherProcess(number) ->
          endSharedSession();
      case BatchResult.Stale _, BatchResult.Retry _ -> {
        sendQueue.requeueInFlight(List.of());
        if (batch.kind() == Batch.Kind.HEARTBEAT) {
          scheduleHeartbeatNow();
        }
      }
    }
    return true;
  }

  /**
   * Completes the command at {@code index} before its batch, for a driver that executes a batch in
   * several calls. The driver checks {@link #acceptsResult} first, without releasing its lock.
   */
  public void handleCommandResult(Batch batch, int index, CommandResult result) {
    if (!sendQueue.isAwaitingResult(batch)) {
      return;
    }
    Command command = batch.commands().get(index);
    switch (batch.operations.get(index)) {
      case RequestEntry entry -> completeRequestCommand(entry, command, result);
      case PendingCommand pending -> completePendingCommand(pending, result);
    }
  }

  /** Handles a pushed or polled grant. Returns false if it is for another epoch or session. */
  public boolean handleGrant(String epochId, String sessionId, long requestId, long firstToken) {
    if (deadline == null || !epochId.equals(epoch.id()) || !sessionId.equals(this.sessionId)) {
      return false;
    }
    requests.grant(requests.find(requestId), firstToken, deadline);
    return true;
  }

  /** Handles a rejection that the store reports during a batch whose result is accepted. */
  public void handleRejection(long requestId, String reason) {
    requests.reject(requests.find(requestId), reason);
  }

  /** Like {@link #handleRejection}, for a revocation. Returns whether the request exists. */
  public boolean handleRevocation(long requestId) {
    RequestEntry entry = requests.find(requestId);
    if (entry != null) {
      requests.revoke(entry);
    }
    return entry != null;
  }

  /**
   * Fails what cannot wait for the store: requests that do not queue, unsent queries, the first
   * connect and a shutdown. Grants, waiters and releases remain.
   */
  public void handleOutage(StoreUnavailableException cause) {
    outage = cause;
    requests.failNonQueueing(cause);
    for (PendingCommand query : sendQueue.removeUnsentQueries()) {
      completePendingCommand(query, new CommandResult.Failed(cause));
    }
    events.execute(() -> readyFuture.completeExceptionally(cause));
    if (shuttingDown) {
      completeShutdown();
    }
  }

  // Life cycle.

  /** Ends the session if its deadline has passed, and returns whether it did. */
  public boolean checkExpiry() {
    if (deadline == null || deadline.isValid()) {
      return false;
    }
    endSession(Validity.NOT_RENEWED);
    return true;
  }

  /**
   * Invalidates all grants, and starts a new session.
   *
   * @param reason completes "the lock was lost because …"
   */
  public void endSession(String reason) {
    if (deadline != null) {
      deadline.expire();
      long removeAtNanos = nanoClock.getAsLong() + deadline.getSafetyMargin().toNanos();
      endedSessions.add(new EndedSession(sessionId, removeAtNanos));
    }
    // The deadline is cleared last, so that checkExpiry() repeats this method after an error.
    joined = false;
    cancelRecovery();
    requests.endSession(reason);
    membership = new Membership();
    batchNumbers.reset();
    sessionId = environment.sessionIds().get();
    deadline = null;
    if (shuttingDown) {
      completeShutdown();
    }
  }

  /**
   * Sends the unsent commands and then {@code CloseSession}. The future completes when the store
   * has executed them, the session has ended or an outage is reported.
   */
  public CompletableFuture<?> beginShutdown() {
    shuttingDown = true;
    sendQueue.signalUnsent();
    if (deadline == null) {
      completeShutdown();
    }
    return shutdownFuture;
  }

  /** Ends the session, and sends nothing more. Unreleased grants expire in the store. */
  public void close() {
    shuttingDown = true;
    endSession("its Baton was closed");
  }

  // State.

  /**
   * Completes when the store first can grant locks, or fails with an earlier outage. Thread-safe.
   */
  public CompletableFuture<Boolean> getReadyFuture() {
    return readyFuture;
  }

  /** Returns why the store cannot grant locks now, if that is known. Thread-safe. */
  public @Nullable StoreUnavailableException getOutage() {
    return outage;
  }

  /** Thread-safe. */
  public String getSessionId() {
    return sessionId;
  }

  /** Returns the id of the epoch that the client last joined, or an empty string. Thread-safe. */
  public String getEpoch() {
    return epoch.id();
  }

  /** Returns whether any request is queued in the store. Thread-safe. */
  public boolean hasWaiters() {
    return requests.hasWaiters();
  }

  /** Returns false only if no command is unsent. Thread-safe. */
  public boolean mayHaveUnsent() {
    return sendQueue.mayHaveUnsent();
  }

  /** Returns whether a work batch would have commands. */
  public boolean hasUnsent() {
    return sendQueue.getUnsentCount() > 0 || needsClose();
  }

  public int getUnsentCount() {
    return sendQueue.getUnsentCount();
  }

  /** Returns a snapshot of the unsent commands, in order. */
  public List<Command> getUnsentCommands() {
    return sendQueue.getUnsentCommands();
  }

  public int getWaiterCount() {
    return requests.getWaiters().size();
  }

  public boolean hasInFlight() {
    return sendQueue.hasInFlight();
  }

  public boolean isJoined() {
    return joined;
  }

  public boolean isReclaiming() {
    return requests.isReclaiming();
  }

  /** Returns whether the session waits for a grace period to end, or for its admission. */
  public boolean isRecovering() {
    return sendQueue.isDeferring();
  }

  public boolean holdsLocks() {
    return requests.holdsLocks();
  }

  public boolean isShuttingDown() {
    return shuttingDown;
  }

  public boolean isClosed() {
    return closed;
  }

  /** Returns the interval that follows from the effective lease. */
  public long getHeartbeatIntervalNanos() {
    return heartbeatIntervalNanos;
  }

  /** Returns zero or less if a heartbeat is due. */
  public long getNanosUntilHeartbeat() {
    return nextHeartbeatAtNanos - nanoClock.getAsLong();
  }

  /** Returns the time until the session's deadline; empty before its first join. */
  public OptionalLong getNanosUntilExpiry() {
    return deadline == null ? OptionalLong.empty() : OptionalLong.of(deadline.getRemainingNanos());
  }

  private void handleJoined(Batch batch, BatchResult.Joined join) {
    BatchResult.Status status = join.status();
    if (batchNumbers.isFromAnotherProcess(join.previousBatchNumber())) {
      endSharedSession();
      return;
    }
    if (Recovery.isExcluded(status, sessionId, membership)) {
      rejectEpoch(join.epoch());
      return;
    }
    boolean isNewEpoch = !join.epoch().equals(epoch);
    if (isNewEpoch && grace.isZero() && requests.holdsLocks()) {
      endSession(storeName.get() + " lost its data, and the grace period is set to 0");
      return;
    }
    StoreSettings effective =
        settings.withLease(Durations.min(settings.lease(), join.effectiveLease()));
    if (deadline == null) {
      deadline = new SessionDeadline(effective, status.leaseStartNanos(), nanoClock);
      lastRenewalWallClockMillis = batch.wallClockMillis();
    }
    long intervalNanos = effective.heartbeat().toNanos();
    if (intervalNanos != heartbeatIntervalNanos) {
      heartbeatIntervalNanos = intervalNanos;
      nextHeartbeatAtNanos = batch.createdAtNanos() + intervalNanos;
    }
    sendQueue.completeOldestBatch();
    batchNumbers.acknowledge(batch.number());
    if (isNewEpoch || recovery == null) {
      startRecovery(join, isNewEpoch);
    }
    joined = true;
    handleStatus(batch, status);
  }

  private void startRecovery(BatchResult.Joined join, boolean isNewEpoch) {
    long nowNanos = nanoClock.getAsLong();
    if (isNewEpoch || observer == null) {
      observer =
          new SilenceObserver(
              settings, join.status(), nowNanos, environment.wallClock().getAsLong());
    }
    cancelRecovery();
    requests.enterEpoch();
    if (!sendQueue.isDeferring()) {
      recoveryStartNanos = nowNanos;
      sendQueue.startDeferring();
    }
    recovery = new Recovery(grace, sessionId, membership, observer, sendQueue);
    recovery.restoreRecords(knownRecords.createRestores(nowNanos));
    epoch = join.epoch();
    if (isNewEpoch && join.status().grace() != null && grace.isPositive()) {
      logWarning(messages.describeGraceStart(!readyFuture.isDone()));
    }
  }

  private void cancelRecovery() {
    if (recovery != null) {
      recovery.cancel();
      recovery = null;
    }
  }

  private void handleApplied(Batch batch, BatchResult.Applied applied) {
    for (int index = 0; index < applied.results().size(); index++) {
      handleCommandResult(batch, index, applied.results().get(index));
    }
    if (!joined) {
      return; // A failed reclaim has ended the session.
    }
    sendQueue.completeOldestBatch();
    if (applied.isNumberStored()) {
      batchNumbers.acknowledge(batch.number());
    }
    BatchResult.Status status = applied.status();
    if (status != null && Recovery.isExcluded(status, sessionId, membership)) {
      rejectEpoch(epoch);
    } else if (status != null) {
      handleStatus(batch, status);
    } else if (sendQueue.isDeferring()) {
      submitReportIfReady();
    } else {
      outage = null;
    }
  }

  /** A store never evicts a valid session, so its state has been rolled back. */
  private void handleSessionMissing() {
    // The monotonic clock of a suspended machine can stop, and then the session has expired.
    long sinceRenewalMillis = environment.wallClock().getAsLong() - lastRenewalWallClockMillis;
    if (grace.isZero() || shuttingDown || sinceRenewalMillis >= settings.lease().toMillis()) {
      observer = null;
      endSession(storeName.get() + " no longer had its session");
    } else {
      rejectEpoch(epoch);
    }
  }

  private void rejectEpoch(Epoch rejected) {
    epoch = rejected.reject();
    joinAgain();
  }

  private void joinAgain() {
    joined = false;
    sendQueue.requeueInFlight(List.of());
  }

  /** The other process may still use the session, so only its expiry removes it. */
  private void endSharedSession() {
    String sharedId = sessionId;
    endSession("another process started from the same memory snapshot, and used its session");
    endedSessions.removeIf(ended -> ended.id().equals(sharedId));
  }

  private void handleStatus(Batch batch, BatchResult.Status status) {
    Recovery current = requireNonNull(recovery);
    tokenBound.update(status.highestToken(), batch.createdAtNanos());
    if (current.handleStatus(batch, status, nanoClock.getAsLong())) {
      resendWaiters();
    }
    current
        .getNextTimeoutNanos()
        .ifPresent(dueAtNanos ->
            scheduleHeartbeatWithin(Duration.ofNanos(dueAtNanos - nanoClock.getAsLong())));
    submitReportIfReady();
    handleRenewal(batch, status);
    if (sendQueue.isDeferring() && !current.isComplete()) {
      continueRecovery(current);
      return;
    }
    sendQueue.stopDeferring();
    outage = null;
    if (!readyFuture.isDone()) {
      events.execute(() -> readyFuture.complete(true));
    }
  }

  /** The report goes in a heartbeat, whose response can then renew the session. */
  private void submitReportIfReady() {
    if (!requests.isReclaiming() && requireNonNull(recovery).submitReport()) {
      scheduleHeartbeatNow();
    }
  }

  /** Polls with a growing delay, and fails what must not wait for a long recovery. */
  private void continueRecovery(Recovery current) {
    long nowNanos = nanoClock.getAsLong();
    StoreUnavailableException cause = messages.createOutage(current, nowNanos);
    outage = cause;
    // Every waiting member polls, and too many polls would delay the reports and admissions.
    int pollerCount =
        current.isInGrace()
            ? membership.getMemberCount()
            : Math.max(1, membership.getSessionIds(false).size());
    long delayNanos =
        Math.max(pollerCount * MIN_RECOVERY_POLL_NANOS, (nowNanos - recoveryStartNanos) / 5);
    long untilFailureNanos = getNanosUntilDeferredFailure();
    if (untilFailureNanos > 0) {
      scheduleHeartbeatWithin(Duration.ofNanos(Math.min(delayNanos, untilFailureNanos)));
      return;
    }
    scheduleHeartbeatWithin(Duration.ofNanos(delayNanos));
    String awaited = messages.describeAwaitedMembers(current);
    if (awaited != null) {
      logWarning(awaited);
    }
    for (PendingOperation operation : sendQueue.getDeferred()) {
      switch (operation) {
        case RequestEntry entry -> requests.failIfNonQueueing(entry, cause);
        case PendingCommand query -> {
          sendQueue.remove(query);
          completePendingCommand(query, new CommandResult.Failed(cause));
        }
      }
    }
  }

  /** Tries and queries wait for a recovery, but fail before the engine's {@code storeTimeout}. */
  private long getNanosUntilDeferredFailure() {
    return recoveryStartNanos + settings.storeTimeout().toNanos() / 5 * 4 - nanoClock.getAsLong();
  }

  /** The response to a heartbeat either ends a long recovery or fails the new operation. */
  private void expediteDeferredFailure() {
    if (sendQueue.isDeferring() && getNanosUntilDeferredFailure() <= 0) {
      scheduleHeartbeatNow();
      sendQueue.signalUnsent();
    }
  }

  private void logWarning(String warning) {
    events.execute(() -> environment.warningLog().accept(warning));
  }

  private void handleRenewal(Batch batch, BatchResult.Status status) {
    for (long requestId : status.revokedRequestIds()) {
      if (!handleRevocation(requestId)) {
        var _ = submitCommand(new Command.AcknowledgeRevocation(requestId));
      }
    }
    if (!requests.isReclaiming() && !requireNonNull(recovery).isReportPending()) {
      requireNonNull(deadline).renew(status.leaseStartNanos());
      lastRenewalWallClockMillis = batch.wallClockMillis();
    }
    while (!endedSessions.isEmpty()
        && batch.createdAtNanos() - endedSessions.element().removeAtNanos() >= 0) {
      var _ = submitCommand(new Command.RemoveSession(endedSessions.remove().id()));
    }
  }

  /** {@code command} is what was sent. The state of {@code entry} may have changed since. */
  private void completeRequestCommand(RequestEntry entry, Command command, CommandResult result) {
    switch (result) {
      case CommandResult.Granted(long firstToken) when command instanceof Command.Acquire ->
          requests.grant(entry, firstToken, requireNonNull(deadline));
      case CommandResult.NotGranted _ when command instanceof Command.Acquire ->
          requests.markNotGranted(entry);
      case CommandResult.Rejected(String reason) when command instanceof Command.Acquire ->
          requests.reject(entry, reason);
      case CommandResult.Done _ when command instanceof Command.Release -> requests.remove(entry);
      case CommandResult.Done _ when command instanceof Command.Reclaim ->
          requests.markReclaimed(entry);
      case CommandResult.ReclaimFailed _ ->
          endSession(
              storeName.get() + " lost its data, and the lock could not be reclaimed in time");
      default -> throw new IllegalArgumentException(result + " is not a result of " + command);
    }
  }

  private void completePendingCommand(PendingCommand pending, CommandResult result) {
    CompletableFuture<Object> future = pending.future;
    if (result instanceof CommandResult.Failed(StoreUnavailableException cause)) {
      events.execute(() -> future.completeExceptionally(cause));
    } else if (pending.toCommand() instanceof Command.CloseSession) {
      completeShutdown();
    } else {
      Object value = result instanceof CommandResult.Value(Object returned) ? returned : result;
      if (pending.toCommand() instanceof Command.Query(var query)
          && !epoch.equals(Epoch.PERMANENT)) {
        knownRecords.recordResult(query, value, nanoClock.getAsLong());
      }
      events.execute(() -> future.complete(value));
    }
    pending.markResultReceived();
  }

  private CompletableFuture<Object> submitCommand(Command command) {
    PendingCommand pending = new PendingCommand(command);
    if (pending.needsCompleteState()) {
      expediteDeferredFailure();
    }
    sendQueue.add(pending);
    return pending.future;
  }

  private boolean needsClose() {
    return shuttingDown
        && !closed
        && !sendQueue.isCloseInFlight()
        && (recovery == null || !recovery.isReportPending());
  }

  private void completeShutdown() {
    events.execute(() -> shutdownFuture.complete(true));
    closed = true;
  }
}
