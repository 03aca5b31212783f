package dev.baton.spi.rounds;

import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.DaemonThreads;
import dev.baton.internal.support.Ticker;
import dev.baton.internal.support.Uninterruptibles;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.BatchResult;
import dev.baton.spi.session.Command;
import dev.baton.spi.session.CommandResult;
import dev.baton.spi.session.SessionProtocol;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A thread that runs rounds on a {@link ServerLink}, and opens a new link after each failure. */
final class StoreWorker {
  private static final long IDLE = Long.MIN_VALUE;
  private static final long STOPPED = Long.MIN_VALUE + 1;

  /** One call of the link, with the commands of {@code round} that it executes. */
  private record LinkCall(Round round, BatchPart part) {}

  private final StoreSettings settings;
  private final RoundCoordinator coordinator;
  private final Backend backend;
  private final Ticker ticker;
  private final Thread thread = DaemonThreads.newThread("store", this::runUntilStopped);

  /**
   * {@link #IDLE}, {@link #STOPPED} or the deadline of the current call. The worker and the timer
   * replace a deadline by compare-and-set, so a call either returns or times out, never both.
   */
  private final AtomicLong state = new AtomicLong(IDLE);

  private volatile @Nullable ServerLink currentLink;
  private volatile @Nullable LinkCall currentCall;
  private volatile boolean linkHasResponded;

  private StoreWorker(
      StoreSettings settings, RoundCoordinator coordinator, Backend backend, Ticker ticker) {
    this.settings = settings;
    this.coordinator = coordinator;
    this.backend = backend;
    this.ticker = ticker;
  }

  static StoreWorker start(
      StoreSettings settings, RoundCoordinator coordinator, Backend backend, Ticker ticker) {
    StoreWorker worker = new StoreWorker(settings, coordinator, backend, ticker);
    worker.thread.start();
    return worker;
  }

  /** Stops this worker, without waiting for it, if its current call has timed out. */
  void stopIfTimedOut() {
    long deadlineNanos = state.get();
    if (deadlineNanos != IDLE
        && deadlineNanos != STOPPED
        && ticker.nanoTime() - deadlineNanos >= 0
        && state.compareAndSet(deadlineNanos, STOPPED)) {
      abortCall();
      reportFailure(new SocketTimeoutException("no reply in time"));
    }
  }

  /** Aborts the current call, or else waits up to the reply timeout for the link to close. */
  void stop() {
    if (state.getAndSet(STOPPED) != IDLE) {
      abortCall();
      return;
    }
    coordinator.signalWorker();
    LockSupport.unpark(thread);
    Uninterruptibles.await(() -> thread.join(settings.replyTimeout()));
  }

  boolean isStopped() {
    return state.get() == STOPPED;
  }

  private void abortCall() {
    thread.interrupt();
    abortInBackground(currentLink);
  }

  private static void abortInBackground(@Nullable ServerLink link) {
    if (link != null) {
      DaemonThreads.newThread("abort", link::abort).start();
    }
  }

  private void runUntilStopped() {
    while (!isStopped()) {
      DaemonThreads.runCatching(this::runOneLink);
    }
  }

  private void runOneLink() {
    linkHasResponded = false;
    currentCall = null;
    LockSupport.parkNanos(coordinator.getReconnectDelay().toNanos());
    try {
      Duration timeout = coordinator.getConnectTimeout();
      ServerLink link = callWithTimeout(timeout, () -> currentLink = backend.connect(timeout));
      BatchLink batchLink =
          switch (link) {
            case BatchLink lossy -> lossy;
            case Link permanent -> new LinkAdapter(permanent, backend);
          };
      for (Round round; (round = coordinator.awaitRound(link, this::isStopped)) != null; ) {
        try {
          runRound(round, link, batchLink);
        } catch (Exception failure) {
          LinkCall call = currentCall;
          if (call == null || !backend.meansCrowded(failure)) {
            throw failure;
          }
          coordinator.handleContention(
              round, call.part().commands(), backend.translateFailure(failure));
          currentCall = null;
        }
      }
      if (isStopped()) {
        link.close();
      } else {
        // The server has been replaced, and may not respond.
        currentLink = null;
        abortInBackground(link);
      }
    } catch (Throwable failure) {
      ServerLink failedLink = currentLink;
      currentLink = null;
      try {
        // Once this worker is stopped, the batch in flight may belong to its replacement.
        if (!isStopped()) {
          reportFailure(failure);
        }
      } finally {
        abortInBackground(failedLink);
      }
    }
  }

  private void reportFailure(Throwable failure) {
    StoreUnavailableException cause = backend.translateFailure(failure);
    LinkCall call = currentCall;
    if (linkHasResponded && call != null && call.part().isQuery()) {
      coordinator.handleQueryFailure(call.round(), call.part().commands(), cause);
    } else {
      coordinator.handleLinkFailure(cause, linkHasResponded);
    }
  }

  private void runRound(Round round, ServerLink link, BatchLink batchLink) throws Exception {
    Batch batch = round.batch();
    LinkCall call = new LinkCall(round, BatchPart.EMPTY);
    Link.EventListener listener = coordinator.newEventListener(round);
    Duration timeout = settings.replyTimeout();
    switch (round.kind()) {
      case JOIN ->
          completeRenewal(
              round,
              link,
              callLink(call, coordinator.getConnectTimeout(), () -> batchLink.join(batch)));
      case HEARTBEAT ->
          completeRenewal(
              round, link, callLink(call, timeout, () -> batchLink.renew(batch, listener)));
      case POLL -> {
        callLink(
            call,
            timeout,
            () -> {
              link.poll(batch.sessionId(), listener);
              return true;
            });
        coordinator.completePoll(round);
      }
      case MAINTENANCE ->
          coordinator.completeMaintenance(
              round,
              callLink(call, timeout, () -> link.runMaintenance(batch.sessionId(), listener)));
      case WORK -> runWork(round, batchLink, listener);
    }
  }

  private void completeRenewal(Round round, ServerLink link, BatchResult result) {
    PrimaryConfirmer confirmer = backend.getPrimaryConfirmer();
    long confirmedAtNanos = confirmer.getConfirmedAtNanos(link, round.batch().createdAtNanos());
    if (coordinator.completeRenewal(
        round, result, confirmedAtNanos, backend.countsHeartbeatsLate())) {
      confirmer.requestConfirmation(link);
    }
  }

  private void runWork(Round round, BatchLink link, Link.EventListener listener) throws Exception {
    Batch batch = round.batch();
    boolean isNumberStored = false;
    boolean hasRunQuery = false;
    for (BatchPart part :
        BatchPart.splitCommands(batch.commands(), coordinator.hasQueryFailures())) {
      if (hasRunQuery
          && part.isQuery()
          && coordinator.withProtocol(SessionProtocol::getNanosUntilHeartbeat) <= 0) {
        coordinator.refuseWork(round, new BatchResult.Retry());
        return;
      }
      hasRunQuery |= part.isQuery();
      BatchResult result = executePart(new LinkCall(round, part), link, listener);
      if (!(result instanceof BatchResult.Applied applied)) {
        coordinator.refuseWork(round, result);
        return;
      }
      if (!coordinator.completePart(round, part, applied.results())) {
        return;
      }
      isNumberStored |= applied.isNumberStored();
    }
    coordinator.completeWork(round, isNumberStored);
  }

  /** A link receives {@code CloseSession} only if it must remove the session. */
  private BatchResult executePart(LinkCall call, BatchLink link, Link.EventListener listener)
      throws Exception {
    Batch batch = call.round().batch();
    List<Command> commands = call.part().commands();
    if (commands.getFirst() instanceof Command.CloseSession
        && coordinator.withProtocol(SessionProtocol::holdsLocks)) {
      return new BatchResult.Applied(List.of(CommandResult.DONE), false, null);
    }
    return callLink(call, settings.replyTimeout(), () -> link.execute(batch, commands, listener));
  }

  /** If the call fails, {@link #currentCall} remains set for the failure handler. */
  private <T> T callLink(LinkCall call, Duration timeout, Callable<T> body) throws Exception {
    currentCall = call;
    T result = callWithTimeout(timeout, body);
    currentCall = null;
    linkHasResponded = true;
    return result;
  }

  private <T> T callWithTimeout(Duration timeout, Callable<T> body) throws Exception {
    long deadlineNanos = ticker.nanoTime() + timeout.toNanos();
    if (!state.compareAndSet(IDLE, deadlineNanos)) {
      throw new CancellationException();
    }
    T result;
    try {
      result = body.call();
    } finally {
      state.compareAndSet(deadlineNanos, IDLE);
    }
    if (isStopped()) {
      throw new CancellationException();
    }
    return result;
  }
}
