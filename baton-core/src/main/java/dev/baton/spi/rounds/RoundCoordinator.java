package dev.baton.spi.rounds;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.AsyncLogger;
import dev.baton.internal.support.DeferringLock;
import dev.baton.internal.support.OutageReporter;
import dev.baton.internal.support.Ticker;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.BatchResult;
import dev.baton.spi.session.Command;
import dev.baton.spi.session.CommandResult;
import dev.baton.spi.session.SessionEnvironment;
import dev.baton.spi.session.SessionIdGenerator;
import dev.baton.spi.session.SessionProtocol;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Condition;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Shares one {@link SessionProtocol} between application threads, the timer and the {@link
 * StoreWorker}, and decides which failures of the worker are an outage. It does no I/O.
 */
// Error Prone does not know that DeferringLock holds the lock while it runs a lambda.
@SuppressWarnings("GuardedBy")
final class RoundCoordinator implements Backend.Host {
  private static final Logger log = LoggerFactory.getLogger(RoundStore.class);
  private static final String STORE_NAME = "The lock store";

  /** Not zero, so that a store that postpones the end of a grace period causes no busy loop. */
  private static final Duration STATUS_DELAY = Duration.ofMillis(20);

  private final StoreSettings settings;
  private final Ticker ticker;
  private final OutageReporter outageReporter = new OutageReporter(log);
  private final DeferringLock lock = new DeferringLock();
  private final Condition roundDue = lock.newCondition();

  @GuardedBy("lock")
  private final SessionProtocol protocol;

  @GuardedBy("lock")
  private final RoundScheduler scheduler;

  @GuardedBy("lock")
  private final RetryState retries = new RetryState();

  @GuardedBy("lock")
  private final ContentionBackoff contention = new ContentionBackoff();

  /** True while the worker waits for {@link BatchLinger}: it then needs no signal per command. */
  @GuardedBy("lock")
  private boolean lingering;

  /** The start of the current lease, and of the next if {@link Backend#countsHeartbeatsLate}. */
  @GuardedBy("lock")
  private long leaseStartNanos;

  @GuardedBy("lock")
  private long nextLeaseStartNanos;

  @GuardedBy("lock")
  private final Set<ServerLink> replacedLinks = Collections.newSetFromMap(new WeakHashMap<>());

  /** Unlike the protocol's outage, a heartbeat does not end it while work keeps failing. */
  @GuardedBy("lock")
  private @Nullable StoreUnavailableException outage;

  @GuardedBy("lock")
  private @Nullable StoreUnavailableException lastContention;

  RoundCoordinator(StoreSettings settings, Duration grace, Ticker ticker) {
    this.settings = settings;
    this.ticker = ticker;
    this.protocol =
        new SessionProtocol(
            settings,
            grace,
            SessionEnvironment.of(ticker::nanoTime, new SessionIdGenerator()),
            () -> STORE_NAME,
            lock::afterUnlock);
    this.scheduler = new RoundScheduler(protocol, retries, contention, ticker.nanoTime());
  }

  /** Calls {@code action} under the lock. Runs no events, so the engine may hold its own locks. */
  <T extends @Nullable Object> T withProtocol(Function<SessionProtocol, T> action) {
    return lock.get(() -> action.apply(protocol));
  }

  void flush() {
    lock.run(() -> {
      if (!lingering || scheduler.getNanosUntilWork(ticker.nanoTime()) <= 0) {
        roundDue.signalAll();
      }
    });
  }

  void signalWorker() {
    lock.run(roundDue::signalAll);
  }

  @Override
  public void pollSoon() {
    lock.run(() -> {
      scheduler.requestPoll();
      roundDue.signalAll();
    });
  }

  @Override
  public void heartbeatSoon() {
    lock.run(() -> {
      protocol.scheduleHeartbeatNow();
      roundDue.signalAll();
    });
  }

  @Override
  public void reconnect(ServerLink link) {
    lock.run(() -> {
      replacedLinks.add(link);
      roundDue.signalAll();
    });
  }

  @Override
  public void endSession(String reason) {
    lock.runAndDispatch(() -> {
      protocol.endSession(reason);
      roundDue.signalAll();
    });
  }

  /** Detects expiry while the worker is blocked, and runs any event that an error has deferred. */
  void checkExpiry() {
    lock.runAndDispatch(() -> {
      if (protocol.checkExpiry()) {
        roundDue.signalAll();
      }
    });
  }

  /** Returns the most likely reason why an operation has no response, if one is known. */
  @Nullable StoreUnavailableException getOutage() {
    return lock.<@Nullable StoreUnavailableException>get(() -> {
      if (outage != null) {
        return outage;
      }
      if (protocol.isRecovering()) {
        return protocol.getOutage();
      }
      return contention.isActive() ? lastContention : null;
    });
  }

  CompletableFuture<?> beginShutdown() {
    CompletableFuture<?> shutdown = withProtocol(SessionProtocol::beginShutdown);
    lock.runAndDispatch(roundDue::signalAll);
    return shutdown;
  }

  /** Ends the session, and returns its id if it had unreleased grants. */
  @Nullable String close() {
    String abandonedSessionId =
        lock.<@Nullable String>get(() -> {
          String sessionId = protocol.holdsLocks() ? protocol.getSessionId() : null;
          protocol.close();
          return sessionId;
        });
    lock.runAndDispatch(() -> {});
    return abandonedSessionId;
  }

  /** The first link gets longer, because it loads classes and may create tables. */
  Duration getConnectTimeout() {
    return withProtocol(SessionProtocol::getNanosUntilExpiry).isPresent()
        ? settings.replyTimeout()
        : settings.storeTimeout();
  }

  Duration getReconnectDelay() {
    return lock.get(retries::getReconnectDelay);
  }

  boolean hasQueryFailures() {
    return lock.get(retries::hasQueryFailures);
  }

  /**
   * Waits until a round is due, and starts it. Returns null once {@code isStopped} is true, or
   * {@code link} must be replaced.
   */
  @Nullable Round awaitRound(ServerLink link, BooleanSupplier isStopped) {
    return lock.<@Nullable Round>get(() -> {
      while (!isStopped.getAsBoolean()) {
        if (replacedLinks.remove(link)) {
          prepareReconnect();
          return null;
        }
        if (protocol.hasInFlight()) {
          // An error has prevented the previous round from being completed or requeued.
          protocol.handleConnectionLoss();
        }
        long nowNanos = ticker.nanoTime();
        Round round = scheduler.pollRound(link, nowNanos);
        if (round != null) {
          return round;
        }
        lingering = protocol.hasUnsent() && !contention.isActive();
        try {
          roundDue.awaitNanos(scheduler.getNanosUntilRound(link, nowNanos));
        } catch (InterruptedException _) {
          // Only isStopped ends the worker, because all leases expire without one.
        }
      }
      return null;
    });
  }

  /**
   * Passes part of the response to {@code round} to the protocol. Returns false, and does nothing,
   * if the round has been requeued or its session has ended.
   */
  boolean handleResponse(Round round, Consumer<SessionProtocol> handler) {
    boolean[] accepted = {false};
    lock.runAndDispatch(() -> {
      accepted[0] = protocol.acceptsResult(round.batch());
      if (accepted[0]) {
        scheduler.recordResponse(round.batch(), ticker.nanoTime());
        handler.accept(protocol);
      }
    });
    return accepted[0];
  }

  Link.EventListener newEventListener(Round round) {
    return new Link.EventListener() {
      @Override
      public void granted(long id, long firstToken) {
        handleResponse(
            round,
            _ -> {
              scheduler.recordActivity(ticker.nanoTime());
              protocol.handleGrant(
                  round.batch().epoch().id(), round.batch().sessionId(), id, firstToken);
            });
      }

      @Override
      public void rejected(long id, String reason) {
        handleResponse(round, _ -> protocol.handleRejection(id, reason));
      }

      @Override
      public void revoked(long id) {
        handleResponse(round, _ -> protocol.handleRevocation(id));
      }

      @Override
      public void resendRequests() {
        handleResponse(round, SessionProtocol::resendWaiters);
      }

      @Override
      public void sessionEnded(String reason) {
        handleResponse(round, _ -> protocol.endSession(reason));
      }
    };
  }

  /**
   * Completes a join or a heartbeat. Returns whether a timeout needs a confirmation of the primary.
   *
   * @param confirmedAtNanos see {@link PrimaryConfirmer#getConfirmedAtNanos}
   * @param countsLate if true, the lease counts from the previous heartbeat, provided that this one
   *     was sent a whole interval after it
   */
  boolean completeRenewal(
      Round round, BatchResult result, long confirmedAtNanos, boolean countsLate) {
    handleResponse(
        round,
        _ -> {
          long sentAtNanos = round.batch().createdAtNanos();
          if (!countsLate || round.kind() == Round.Kind.JOIN) {
            leaseStartNanos = sentAtNanos;
            nextLeaseStartNanos = sentAtNanos;
          } else if (sentAtNanos - nextLeaseStartNanos >= protocol.getHeartbeatIntervalNanos()) {
            leaseStartNanos = nextLeaseStartNanos;
            nextLeaseStartNanos = sentAtNanos;
          }
          if (round.kind() == Round.Kind.HEARTBEAT) {
            scheduler.requestMaintenance();
          }
          long startNanos = leaseStartNanos + Math.min(0, confirmedAtNanos - leaseStartNanos);
          complete(round, replaceLeaseStart(result, startNanos));
        });
    return withProtocol(SessionProtocol::pollConfirmationRequest);
  }

  /** Completes the commands of {@code part}. Returns false if the round is no longer accepted. */
  boolean completePart(Round round, BatchPart part, List<CommandResult> results) {
    return handleResponse(
        round,
        _ -> {
          for (int index = 0; index < results.size(); index++) {
            protocol.handleCommandResult(
                round.batch(), part.indexes().get(index), results.get(index));
          }
          // Only a heartbeat returns the effect of these commands.
          Command command = part.commands().getFirst();
          if (command instanceof Command.Report || command instanceof Command.EndGrace) {
            protocol.scheduleHeartbeatWithin(STATUS_DELAY);
          }
        });
  }

  /** Completes a work round with a result that says why the store has not executed a part. */
  void refuseWork(Round round, BatchResult result) {
    handleResponse(round, _ -> protocol.handleResult(round.batch(), result));
  }

  void completePoll(Round round) {
    handleResponse(
        round,
        _ -> {
          scheduler.recordPoll(ticker.nanoTime());
          completeApplied(round, false);
        });
  }

  void completeMaintenance(Round round, boolean hasMore) {
    handleResponse(
        round,
        _ -> {
          if (hasMore) {
            scheduler.requestMaintenance();
          }
          completeApplied(round, false);
        });
  }

  /** Completes a work round in which every command has a result. */
  void completeWork(Round round, boolean isNumberStored) {
    handleResponse(
        round,
        _ -> {
          scheduler.recordActivity(ticker.nanoTime());
          retries.increaseBatchSize();
          contention.recordSuccess(round.batch().commands());
          completeApplied(round, isNumberStored);
        });
  }

  /** The server has rolled back the call of {@code round} that had {@code failedCommands}. */
  void handleContention(
      Round round, List<Command> failedCommands, StoreUnavailableException cause) {
    handleResponse(
        round,
        _ -> {
          Batch batch = round.batch();
          long nowNanos = ticker.nanoTime();
          lastContention = cause;
          retries.recordFailure(batch.createdAtNanos());
          contention.recordFailure(failedCommands, getHeartbeatInterval(), nowNanos);
          failQueries(
              batch,
              command -> contention.hasFailedFor(command, settings.storeTimeout(), nowNanos),
              cause);
          protocol.handleResult(batch, new BatchResult.Retry());
          if (retries.hasFailedFor(settings.storeTimeout(), nowNanos)) {
            recordOutage(cause);
            if (failedCommands.isEmpty()) {
              // The contention is not limited to some names.
              protocol.handleOutage(cause);
            }
          }
        });
  }

  /** A link that has responded before has failed in a call that had only {@code queries}. */
  void handleQueryFailure(Round round, List<Command> queries, StoreUnavailableException cause) {
    lock.runAndDispatch(() -> {
      if (retries.recordQueryFailure() && protocol.acceptsResult(round.batch())) {
        failQueries(round.batch(), queries::contains, cause);
      }
      prepareReconnect();
      logReconnect(cause);
    });
  }

  /** A link has failed. That is an outage if it has never responded, or if links keep failing. */
  void handleLinkFailure(StoreUnavailableException cause, boolean hasResponded) {
    lock.runAndDispatch(() -> {
      prepareReconnect();
      retries.recordFailure(ticker.nanoTime());
      if (hasResponded && !retries.hasReachedFailureLimit()) {
        logReconnect(cause);
      } else {
        recordOutage(cause);
        protocol.handleOutage(cause);
      }
    });
  }

  @GuardedBy("lock")
  private void completeApplied(Round round, boolean isNumberStored) {
    complete(round, new BatchResult.Applied(List.of(), isNumberStored, null));
  }

  private static BatchResult replaceLeaseStart(BatchResult result, long startNanos) {
    return switch (result) {
      case BatchResult.Joined(var epoch, var lease, long previousNumber, var status) ->
          new BatchResult.Joined(epoch, lease, previousNumber, copyStatus(status, startNanos));
      case BatchResult.Applied(var results, boolean isNumberStored, var status)
          when status != null ->
          new BatchResult.Applied(results, isNumberStored, copyStatus(status, startNanos));
      default -> result;
    };
  }

  private static BatchResult.Status copyStatus(BatchResult.Status status, long startNanos) {
    return new BatchResult.Status(
        startNanos,
        status.revokedRequestIds(),
        status.sequence(),
        status.highestToken(),
        status.overdueSessions(),
        status.view(),
        status.grace());
  }

  @GuardedBy("lock")
  private void complete(Round round, BatchResult result) {
    protocol.handleResult(round.batch(), result);
    if (round.kind() == Round.Kind.WORK || !protocol.hasUnsent()) {
      retries.resetQueryFailures();
    } else if (retries.hasFailures()) {
      return; // A successful heartbeat does not show that the failing work can succeed.
    }
    retries.resetFailures();
    outage = null;
    outageReporter.reportRecovery(STORE_NAME);
  }

  @GuardedBy("lock")
  private void failQueries(
      Batch batch, Predicate<Command> isFailed, StoreUnavailableException cause) {
    for (int index = 0; index < batch.commands().size(); index++) {
      if (batch.commands().get(index) instanceof Command.Query query && isFailed.test(query)) {
        protocol.handleCommandResult(batch, index, new CommandResult.Failed(cause));
      }
    }
  }

  @GuardedBy("lock")
  private void prepareReconnect() {
    protocol.handleConnectionLoss();
    retries.increaseReconnectDelay(getHeartbeatInterval().dividedBy(4));
  }

  @GuardedBy("lock")
  private void recordOutage(StoreUnavailableException cause) {
    // An outage before the first join is not logged, because connect() throws it.
    if (outage == null && protocol.getReadyFuture().isDone() && !protocol.isClosed()) {
      outageReporter.reportOutage("{}", String.valueOf(cause.getMessage()));
    }
    outage = cause;
  }

  @GuardedBy("lock")
  private Duration getHeartbeatInterval() {
    return Duration.ofNanos(protocol.getHeartbeatIntervalNanos());
  }

  private static void logReconnect(StoreUnavailableException cause) {
    AsyncLogger.submit(() -> log.debug("Reconnecting. {}", cause.getMessage()));
  }
}
