package dev.baton.internal.recipe;

import static dev.baton.internal.support.Escaper.quote;
import static java.util.Objects.requireNonNull;

import dev.baton.Baton;
import dev.baton.JobRun;
import dev.baton.StoreUnavailableException;
import dev.baton.Tick;
import dev.baton.internal.engine.dispatch.Dispatcher;
import dev.baton.internal.engine.dispatch.QueryExecutor;
import dev.baton.internal.engine.errors.Preconditions;
import dev.baton.internal.engine.queue.DefaultLease;
import dev.baton.internal.support.Backoff;
import dev.baton.internal.support.Deferrable;
import dev.baton.internal.support.Durations;
import dev.baton.internal.support.InterruptScope;
import dev.baton.internal.support.Uninterruptibles;
import dev.baton.spi.Mode;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.VersionedRecord;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One call of {@link Baton#runOnce}. The lock prevents overlapping runs. The record, written under
 * the lock before the job starts, prevents a second run of a tick. The record's version is derived
 * from the lock's token, so the store ignores a write that arrives late.
 *
 * <p>During an outage, the call retries on the calling thread for one lease plus {@code
 * storeTimeout}, and until the end of a recovery that the store announces in that time. A {@link
 * Deferrable} job waits in a {@link DeferredCall} instead. Neither waits beyond half a period.
 */
public final class JobRunner {
  private static final Logger log = LoggerFactory.getLogger(JobRunner.class);
  private static final Duration MIN_RETENTION = Duration.ofDays(35);
  private static final Duration INITIAL_RETRY_DELAY = Duration.ofNanos(200_000);
  private static final Duration MAX_RETRY_DELAY = Duration.ofMillis(200);

  /** How long the calling thread of a deferrable job waits for the store's first response. */
  private static final Duration PROBE_TIMEOUT = Duration.ofMillis(500);

  /**
   * Replaces {@link #PROBE_TIMEOUT} while another job is deferred, so that delays do not add up.
   */
  private static final Duration PROBE_TIMEOUT_IN_OUTAGE = Duration.ofMillis(20);

  private final String name;
  private final String lockName;
  private final Tick tick;
  private final RecipeContext context;
  private final Dispatcher dispatcher;
  private final Duration retention;

  /** Half a period after the tick's first call. */
  private long tickDeadlineNanos;

  /** Limits the retries on the calling thread. */
  private long retryDeadlineNanos;

  private @Nullable DefaultLease lease;

  /** The start record that this call has sent. The store may have it even if the write failed. */
  private @Nullable JobRecord startRecord;

  public JobRunner(String name, Tick tick, RecipeContext context) {
    this.name = name;
    this.lockName = getLockName(name);
    this.tick = Preconditions.requireArgument("tick", tick);
    this.context = context;
    this.dispatcher = context.dispatcher();
    Duration twoPeriods = tick.period().multipliedBy(2);
    this.retention = twoPeriods.compareTo(MIN_RETENTION) > 0 ? twoPeriods : MIN_RETENTION;
    this.tickDeadlineNanos = dispatcher.getDeadlineAfter(tick.period().dividedBy(2).toNanos());
    this.retryDeadlineNanos = dispatcher.nanoTime();
    extendRetryDeadline(context.settings().lease());
  }

  /** Implements {@link Baton#lastRun}. */
  public static Optional<JobRun> readLastRun(String name, QueryExecutor queries) {
    return queries
        .execute(new StoreQuery.ReadRecord(getLockName(name)))
        .map(stored -> JobRecord.parse(stored).run());
  }

  public <E extends Exception> JobRun.Outcome run(Baton.Job<E> job) throws E {
    JobRun.Outcome reasonNotToRun =
        job instanceof Deferrable deferrable
            ? claimTickOrDefer(deferrable)
            : claimTickWithRetries();
    if (reasonNotToRun != null) {
      // STORE_UNAVAILABLE is reported by reportFailure, which a deferred call may never reach.
      if (reasonNotToRun == JobRun.Outcome.SKIPPED) {
        notifyListeners(reasonNotToRun);
      }
      return reasonNotToRun;
    }
    DefaultLease held = requireNonNull(lease);
    held.suppressLeakWarning();
    InterruptScope interruptScope = new InterruptScope();
    held.onLost(interruptScope::interrupt);
    JobRun.Outcome outcome = JobRun.Outcome.FAILED;
    long startNanos = dispatcher.nanoTime();
    try {
      job.run(held);
      outcome = JobRun.Outcome.SUCCEEDED;
    } catch (Exception e) {
      if (!held.wasLost()) {
        throw e;
      }
      log.warn("Job {} was stopped by the loss of its lease", quote(name), e);
    } finally {
      interruptScope.stop();
      outcome = held.wasLost() ? JobRun.Outcome.LOST : outcome;
      Duration runTime = Duration.ofNanos(dispatcher.nanoTime() - startNanos);
      writeOutcomeAndRelease(held, requireNonNull(startRecord).withOutcome(outcome, runTime));
      notifyListeners(outcome);
    }
    return outcome;
  }

  private static String getLockName(String jobName) {
    return Preconditions.validateName("job:" + Preconditions.validateName(jobName));
  }

  private JobRun.@Nullable Outcome claimTickWithRetries() {
    Duration heartbeat = context.settings().heartbeat();
    while (true) {
      try {
        return claimTick();
      } catch (StoreUnavailableException outage) {
        // Only a recovery has a longer delay. That is an upper bound, and it usually ends earlier.
        if (outage.retryAfter().compareTo(heartbeat) > 0) {
          extendRetryDeadline(outage.retryAfter());
        }
        if (!sleepBeforeRetry(Durations.min(outage.retryAfter(), MAX_RETRY_DELAY).toNanos())) {
          reportFailure(outage.getMessage());
          return JobRun.Outcome.STORE_UNAVAILABLE;
        }
      }
    }
  }

  private JobRun.@Nullable Outcome claimTickOrDefer(Deferrable job) {
    DeferredCall earlier = context.deferredCalls().get(lockName);
    if (earlier == null) {
      Duration timeout =
          context.deferredCalls().isEmpty() ? PROBE_TIMEOUT : PROBE_TIMEOUT_IN_OUTAGE;
      CompletableFuture<?> probe = DeferredCall.sendProbe(lockName, context);
      if (!DeferredCall.awaitSuccess(probe, timeout)) {
        return defer(job, probe);
      }
    } else if (!earlier.isResubmitted() || !context.deferredCalls().remove(lockName, earlier)) {
      return JobRun.Outcome.SKIPPED;
    } else if (earlier.tick.equals(tick)) {
      tickDeadlineNanos = earlier.deadlineNanos;
      startRecord = earlier.startRecord;
    }
    try {
      return claimTick();
    } catch (StoreUnavailableException outage) {
      return defer(job, CompletableFuture.failedFuture(outage));
    }
  }

  private JobRun.Outcome defer(Deferrable job, CompletableFuture<?> probe) {
    log.info("Job {} waits for the store in the background", quote(name));
    new DeferredCall(lockName, tick, tickDeadlineNanos, startRecord, context)
        .start(probe, job, this::reportFailure);
    return JobRun.Outcome.STORE_UNAVAILABLE;
  }

  /** Returns null once this call has the lock and the tick, and otherwise {@code SKIPPED}. */
  private JobRun.@Nullable Outcome claimTick() {
    Backoff backoff = new Backoff(INITIAL_RETRY_DELAY, MAX_RETRY_DELAY);
    while (true) {
      JobRecord last = readLastRecord();
      if (!isDue(last)) {
        return JobRun.Outcome.SKIPPED;
      }
      lease = context.table().tryAcquire(lockName, Mode.EXCLUSIVE);
      if (lease != null) {
        return claimTickUnderLock(lease) ? null : JobRun.Outcome.SKIPPED;
      }
      // Until its run has started, the holder can still crash or find that its tick is not due.
      boolean runningElsewhere =
          last != null && !isStartRecord(last) && last.run().outcome() == JobRun.Outcome.STARTED;
      if (runningElsewhere || !sleepBeforeRetry(backoff.nextDelayNanos())) {
        return JobRun.Outcome.SKIPPED;
      }
    }
  }

  /** Writes the start record if the tick is still due, and otherwise releases {@code held}. */
  private boolean claimTickUnderLock(DefaultLease held) {
    boolean claimed = false;
    try {
      JobRecord last = readLastRecord();
      if (isDue(last)) {
        if (startRecord == null || !isStartRecord(last)) {
          startRecord = JobRecord.forStart(tick, last, context.clientId());
        }
        long sentAtNanos = dispatcher.nanoTime();
        context.queries().execute(newWrite(2 * held.token(), startRecord));
        recordWrite(2 * held.token(), startRecord, sentAtNanos);
        if (!held.isValid()) {
          throw context.store().getOutage();
        }
        claimed = true;
      }
      return claimed;
    } finally {
      if (!claimed) {
        var _ = held.closeAsync();
      }
    }
  }

  /** The record has the lock's name, so every store applies the write before the release. */
  private void writeOutcomeAndRelease(DefaultLease held, JobRecord endRecord) {
    if (held.wasLost() && context.table().isClosing()) {
      held.release();
      return;
    }
    long sentAtNanos = dispatcher.nanoTime();
    CompletableFuture<?> written =
        context.store().execute(newWrite(2 * held.token() + 1, endRecord));
    held.release();
    context.store().flush();
    Duration remaining =
        context.settings().storeTimeout().minusNanos(dispatcher.nanoTime() - sentAtNanos);
    if (!Uninterruptibles.awaitCompletion(written, remaining)
        || written.isCompletedExceptionally()) {
      log.warn("Job {} has run, but the store did not confirm its outcome", quote(name));
    }
    recordWrite(2 * held.token() + 1, endRecord, sentAtNanos);
  }

  private boolean isDue(@Nullable JobRecord last) {
    return last == null || isStartRecord(last) || last.isFollowedBy(tick, context.clientId());
  }

  private boolean isStartRecord(@Nullable JobRecord last) {
    return startRecord != null && last != null && last.format().equals(startRecord.format());
  }

  private @Nullable JobRecord readLastRecord() {
    long sentAtNanos = dispatcher.nanoTime();
    VersionedRecord stored =
        context.queries().execute(new StoreQuery.ReadRecord(lockName)).orElse(null);
    return context
        .observedRecords()
        .reconcileRead(lockName, stored, retention, sentAtNanos, dispatcher.nanoTime());
  }

  private void recordWrite(long version, JobRecord record, long sentAtNanos) {
    context
        .observedRecords()
        .recordWrite(lockName, version, record, sentAtNanos, dispatcher.nanoTime());
  }

  private StoreQuery<Boolean> newWrite(long version, JobRecord record) {
    return new StoreQuery.WriteRecord(lockName, version, record.format(), retention);
  }

  /** Allows retries for {@code duration} plus {@code storeTimeout}, within the tick's deadline. */
  private void extendRetryDeadline(Duration duration) {
    long nowNanos = dispatcher.nanoTime();
    long extensionNanos =
        Math.min(
            duration.plus(context.settings().storeTimeout()).toNanos(),
            tickDeadlineNanos - nowNanos);
    retryDeadlineNanos = nowNanos + Math.max(extensionNanos, retryDeadlineNanos - nowNanos);
  }

  /** Returns false if the deadline has passed, or the thread is interrupted. */
  private boolean sleepBeforeRetry(long delayNanos) {
    long remainingNanos = retryDeadlineNanos - dispatcher.nanoTime();
    if (remainingNanos <= 0) {
      return false;
    }
    LockSupport.parkNanos(Math.min(delayNanos, remainingNanos));
    return !Thread.currentThread().isInterrupted();
  }

  private void reportFailure(@Nullable String reason) {
    log.error("Job {} did not run here. {}", quote(name), reason);
    notifyListeners(JobRun.Outcome.STORE_UNAVAILABLE);
  }

  private void notifyListeners(JobRun.Outcome outcome) {
    dispatcher.notifyListeners(listener -> listener.jobEnded(name, outcome));
  }
}
