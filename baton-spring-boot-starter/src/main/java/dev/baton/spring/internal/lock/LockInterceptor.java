package dev.baton.spring.internal.lock;

import static java.util.Objects.requireNonNull;

import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.internal.support.Uninterruptibles;
import dev.baton.spring.internal.transaction.LeaseView;
import dev.baton.spring.internal.transaction.LockCoordinator;
import dev.baton.spring.internal.transaction.LockInvocationContext;
import dev.baton.spring.internal.transaction.LockRequest;
import dev.baton.spring.internal.transaction.ReentrantLocks;
import dev.baton.spring.internal.transaction.TransactionalBaton;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;

/** Takes the lock around an annotated method. */
public final class LockInterceptor implements MethodInterceptor {
  private final LockMetadataRegistry registry;
  private final Supplier<TransactionalBaton> baton;

  public LockInterceptor(LockMetadataRegistry registry, Supplier<TransactionalBaton> baton) {
    this.registry = registry;
    this.baton = baton;
  }

  @Override
  public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
    Class<?> beanClass = AopUtils.getTargetClass(requireNonNull(invocation.getThis()));
    LockMethodMetadata method = registry.getMetadata(invocation.getMethod(), beanClass);
    LockRequest request = method.newRequest(baton.get(), invocation.getArguments());
    LockCoordinator coordinator = baton.get().getCoordinator();
    return switch (method.resultKind()) {
      case VALUE, UNKNOWN ->
          invokeBlocking(method, request, coordinator.getReentrantLocks(), invocation);
      case STAGE ->
          StageLockInvocation.start(
              AsyncLockInvocation.of(method, request, invocation), coordinator);
      case MONO, FLUX ->
          ReactiveLockInvocation.of(AsyncLockInvocation.of(method, request, invocation));
    };
  }

  private static @Nullable Object invokeBlocking(
      LockMethodMetadata method,
      LockRequest request,
      ReentrantLocks locks,
      MethodInvocation invocation)
      throws Throwable {
    boolean isResultOpen = method.resultKind() == ResultKind.UNKNOWN;
    Outcome outcome = new Outcome();
    if (!isResultOpen && locks.isUncoordinated(request)) {
      try {
        locks.runUncoordinated(
            request,
            method.waitPolicy().timeout(),
            lease -> outcome.record(method, request, locks, invocation, lease));
      } catch (LockLostException loss) {
        // After the method has run, the client has logged the loss and the outcome is decided.
        if (!outcome.recorded) {
          throw loss;
        }
      }
      return outcome.get();
    }
    Lease lease =
        requireNonNull(
            locks.enter(request, method.waitPolicy(), invocation.getArguments(), isResultOpen));
    try {
      return outcome.record(method, request, locks, invocation, lease).get();
    } finally {
      locks.exit(request);
    }
  }

  /** The method's result or failure, decided before the release. */
  private static final class Outcome {
    private @Nullable Object result;
    private @Nullable Throwable failure;
    private boolean recorded;

    Outcome record(
        LockMethodMetadata method,
        LockRequest request,
        ReentrantLocks locks,
        MethodInvocation invocation,
        Lease lease) {
      try {
        LockInvocationContext context = method.newContext(lease);
        result = context.proceed(invocation);
        if (method.resultKind() == ResultKind.UNKNOWN) {
          holdUntilFinished(ResultKind.findDeferred(result), method, request, locks);
        }
        if (context.failsOnLoss()) {
          lease.ensureValid();
        }
      } catch (Throwable thrown) {
        // The interrupt can surface as any exception, so the caller gets its cause.
        LockLostException loss = method.interruptOnLoss() ? LeaseView.findLoss(lease) : null;
        if (loss != null) {
          loss.addSuppressed(thrown);
        }
        failure = loss != null ? loss : thrown;
      }
      recorded = true;
      return this;
    }

    @Nullable Object get() throws Throwable {
      if (failure != null) {
        throw failure;
      }
      return result;
    }
  }

  /**
   * Keeps the lock for work that is running, and refuses work that only its consumer would start.
   */
  private static void holdUntilFinished(
      @Nullable Object deferred,
      LockMethodMetadata method,
      LockRequest request,
      ReentrantLocks locks) {
    switch (deferred) {
      case null -> {}
      case CompletionStage<?> stage -> {
        Lease extension = locks.extend(request);
        if (extension == null) {
          Uninterruptibles.awaitCompletion(stage.toCompletableFuture());
        } else {
          var _ =
              stage.whenComplete((_, _) -> {
                var _ = extension.closeAsync();
              });
        }
      }
      case Future<?> future -> Uninterruptibles.awaitCompletion(future);
      default ->
          throw new IllegalStateException(
              "@WithLock on %s: it returned a %s, whose work would run after the lock is released.%s"
                  .formatted(method.name(), deferred.getClass().getName(), ResultKind.FIX));
    }
  }
}
