package dev.baton.spring.internal.lock;

import dev.baton.Lease;
import dev.baton.spring.internal.transaction.LockInvocationContext;
import dev.baton.spring.internal.transaction.LockRequest;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/** A call of a method whose work ends after it returns. It has a lease that no thread owns. */
record AsyncLockInvocation(
    LockMethodMetadata method,
    LockRequest request,
    ProxyMethodInvocation invocation,
    Thread caller,
    CallerContext callerContext) {

  static AsyncLockInvocation of(
      LockMethodMetadata method, LockRequest request, MethodInvocation invocation) {
    return new AsyncLockInvocation(
        method,
        request,
        (ProxyMethodInvocation) invocation,
        Thread.currentThread(),
        CallerContext.capture());
  }

  /**
   * Starts {@code work} once {@code grant} has completed, and closes the lease when the work ends.
   * The result ends as the work does, after the release. Cancelling it leaves the queue.
   */
  CompletableFuture<@Nullable Object> runWhenGranted(
      CompletableFuture<Lease> grant, Function<LockInvocationContext, CompletableFuture<?>> work) {
    CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
    var _ =
        grant.whenComplete((lease, failure) -> {
          if (failure != null) {
            result.completeExceptionally(failure);
            return;
          }
          LockInvocationContext context = method.newContext(lease);
          var _ =
              (result.isDone() ? result : startWork(work, context))
                  .whenComplete(
                      (value, workFailure) -> release(context, value, workFailure, result));
        });
    var _ = result.whenComplete((_, _) -> grant.cancel(false));
    return result;
  }

  private static CompletableFuture<?> startWork(
      Function<LockInvocationContext, CompletableFuture<?>> work, LockInvocationContext context) {
    try {
      return work.apply(context);
    } catch (Throwable e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private static void release(
      LockInvocationContext context,
      @Nullable Object value,
      @Nullable Throwable failure,
      CompletableFuture<@Nullable Object> result) {
    var _ =
        context
            .getLease()
            .closeAsync()
            .whenComplete((_, loss) -> {
              if (failure != null) {
                result.completeExceptionally(failure);
              } else if (loss != null && context.failsOnLoss()) {
                result.completeExceptionally(loss);
              } else {
                result.complete(value);
              }
            });
  }

  /** Calls the method, which happens once for each subscription of a reactive result. */
  Object invoke(LockInvocationContext context) {
    return caller.equals(Thread.currentThread()) && method.resultKind() == ResultKind.STAGE
        ? proceed(context)
        : callerContext.call(() -> proceed(context));
  }

  private Object proceed(LockInvocationContext context) {
    Object result;
    try {
      result = context.proceed(invocation.invocableClone());
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable checked) {
      throw new CompletionException(checked);
    }
    if (result == null) {
      throw new IllegalStateException("@WithLock on " + method.name() + ": it returned null");
    }
    return result;
  }
}
