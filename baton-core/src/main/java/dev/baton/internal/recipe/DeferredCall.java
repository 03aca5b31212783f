package dev.baton.internal.recipe;

import dev.baton.StoreUnavailableException;
import dev.baton.Tick;
import dev.baton.internal.support.DaemonThreads;
import dev.baton.internal.support.Deferrable;
import dev.baton.internal.support.Durations;
import dev.baton.internal.support.Uninterruptibles;
import dev.baton.spi.StoreQuery;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A tick of a {@link Deferrable} job that waits for the store on its own thread. It stays in {@link
 * RecipeContext#deferredCalls} until it fails, or the resubmitted call takes over its state.
 */
final class DeferredCall {
  private static final Duration MAX_PROBE_INTERVAL = Duration.ofMillis(250);

  final Tick tick;
  final long deadlineNanos;
  final @Nullable JobRecord startRecord;

  private final String lockName;
  private final RecipeContext context;
  private volatile boolean resubmitted;

  DeferredCall(
      String lockName,
      Tick tick,
      long deadlineNanos,
      @Nullable JobRecord startRecord,
      RecipeContext context) {
    this.lockName = lockName;
    this.tick = tick;
    this.deadlineNanos = deadlineNanos;
    this.startRecord = startRecord;
    this.context = context;
  }

  /** Sends a query that succeeds only if the store can grant the lock {@code lockName}. */
  static CompletableFuture<?> sendProbe(String lockName, RecipeContext context) {
    CompletableFuture<?> probe = context.store().execute(new StoreQuery.Inspect(lockName));
    context.store().flush();
    return probe;
  }

  static boolean awaitSuccess(CompletableFuture<?> probe, Duration timeout) {
    return Uninterruptibles.awaitCompletion(probe, timeout) && !probe.isCompletedExceptionally();
  }

  boolean isResubmitted() {
    return resubmitted;
  }

  /**
   * Starts to wait.
   *
   * @param firstProbe has failed, or is still in flight
   * @param onFailure receives the reason if the job is not resubmitted
   */
  void start(CompletableFuture<?> firstProbe, Deferrable job, Consumer<String> onFailure) {
    context.deferredCalls().put(lockName, this);
    Runnable body =
        () -> {
          try {
            awaitStore(firstProbe);
            resubmitted = true;
            job.resubmit();
          } catch (RuntimeException e) {
            context.deferredCalls().remove(lockName, this);
            onFailure.accept(
                e instanceof StoreUnavailableException ? e.getMessage() : e.toString());
          }
        };
    DaemonThreads.newThread("deferred-job", body).start();
  }

  private void awaitStore(CompletableFuture<?> firstProbe) {
    if (awaitSuccess(firstProbe, context.settings().storeTimeout())) {
      return;
    }
    StoreUnavailableException outage =
        firstProbe.isCompletedExceptionally()
                && firstProbe.exceptionNow() instanceof StoreUnavailableException cause
            ? cause
            : context.store().getOutage();
    Duration interval = Durations.min(MAX_PROBE_INTERVAL, tick.period().dividedBy(10));
    while (deadlineNanos - context.dispatcher().nanoTime() > interval.toNanos()) {
      LockSupport.parkNanos(interval.toNanos());
      try {
        context.queries().execute(new StoreQuery.Inspect(lockName));
        return;
      } catch (StoreUnavailableException e) {
        outage = e;
      }
    }
    throw outage;
  }
}
