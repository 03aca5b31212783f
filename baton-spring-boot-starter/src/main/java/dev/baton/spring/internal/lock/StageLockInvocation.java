package dev.baton.spring.internal.lock;

import static java.util.Objects.requireNonNull;

import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.Ticker;
import dev.baton.spring.internal.persistence.OptionalLibraries;
import dev.baton.spring.internal.transaction.LeaseView;
import dev.baton.spring.internal.transaction.LockCoordinator;
import dev.baton.spring.internal.transaction.LockRequest;
import dev.baton.spring.internal.transaction.WaitPolicy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/**
 * Runs a method that returns a {@link CompletionStage}. It stays on the caller's thread whenever it
 * can, because only there it sees every thread-local of the caller.
 */
public final class StageLockInvocation {
  private static final ScopedValue<Boolean> FIRST_ATTEMPT = ScopedValue.newInstance();

  private StageLockInvocation() {}

  /** Whether the current {@code tryAcquire} is followed by a wait if it fails. */
  public static boolean isFirstAttempt() {
    return FIRST_ATTEMPT.isBound();
  }

  static CompletableFuture<@Nullable Object> start(
      AsyncLockInvocation call, LockCoordinator coordinator) {
    CompletableFuture<Boolean> cancelled = new CompletableFuture<>();
    CompletableFuture<@Nullable Object> result =
        call.runWhenGranted(
            acquire(call, coordinator),
            context -> {
              CompletableFuture<?> stage =
                  ((CompletionStage<?>) call.invoke(context)).toCompletableFuture();
              var _ = cancelled.thenRun(() -> stage.cancel(true));
              if (call.method().interruptOnLoss()) {
                Lease lease = context.getLease();
                lease.onLost(
                    () -> stage.completeExceptionally(requireNonNull(LeaseView.findLoss(lease))));
              }
              return stage;
            });
    var _ =
        result.whenComplete((_, _) -> {
          if (result.isCancelled()) {
            cancelled.complete(true);
          }
        });
    return result;
  }

  private static CompletableFuture<Lease> acquire(
      AsyncLockInvocation call, LockCoordinator coordinator) {
    LockRequest request = call.request();
    WaitPolicy.Timed wait = call.method().waitPolicy();
    Object[] arguments = call.invocation().getArguments();
    // Such a call can run only after its caller has released the lock.
    if (coordinator.getReentrantLocks().isAnyHeldByCurrentThread(request)
        || (OptionalLibraries.REACTOR && Schedulers.isInNonBlockingThread())) {
      return request.locker().acquireAsync(wait.timeout());
    }
    long startNanos = Ticker.SYSTEM.nanoTime();
    try {
      // Neither an executor's thread nor a transaction can be exchanged for another thread.
      Lease lease =
          call.method().isAsync() || LockCoordinator.hasDatabaseState(request)
              ? coordinator.getLeases().acquire(request, wait, arguments)
              : ScopedValue.where(FIRST_ATTEMPT, true)
                  .call(() -> tryAcquire(coordinator, request, arguments));
      return lease != null
          ? CompletableFuture.completedFuture(lease)
          : request
              .locker()
              .acquireAsync(wait.minusNanos(Ticker.SYSTEM.nanoTime() - startNanos).timeout());
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /** The store may be back before the wait ends. */
  private static @Nullable Lease tryAcquire(
      LockCoordinator coordinator, LockRequest request, Object[] arguments) {
    try {
      return coordinator.getLeases().acquire(request, new WaitPolicy.Immediate(), arguments);
    } catch (StoreUnavailableException _) {
      return null;
    }
  }
}
