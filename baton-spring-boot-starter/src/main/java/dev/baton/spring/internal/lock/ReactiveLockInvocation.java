package dev.baton.spring.internal.lock;

import dev.baton.Lease;
import dev.baton.spring.internal.persistence.OptionalLibraries;
import dev.baton.spring.internal.transaction.LockInvocationContext;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Locks a {@code Mono} or {@code Flux} for each subscription. Loaded only if Reactor is present.
 */
final class ReactiveLockInvocation {
  private ReactiveLockInvocation() {}

  static Object of(AsyncLockInvocation call) {
    Flux<Object> withOwnLease = Flux.defer(() -> runWithOwnLease(call));
    Flux<Object> locked =
        OptionalLibraries.SPRING_TX
            ? ReactiveTransactionLocks.runInCallersTransaction(
                call, context -> runMethod(call, context), withOwnLease)
            : withOwnLease;
    return call.method().resultKind() == ResultKind.MONO ? locked.singleOrEmpty() : locked;
  }

  private static Flux<Object> runWithOwnLease(AsyncLockInvocation call) {
    ReactiveLease lease =
        new ReactiveLease(call, call.request().names(), call.method().waitPolicy().timeout());
    return lease
        .awaitGrant()
        .flatMapMany(context -> runMethod(call, context))
        .onErrorResume(failure -> lease.release().onErrorComplete().then(Mono.error(failure)))
        .concatWith(Mono.defer(lease::release))
        .doFinally(_ -> lease.cancel());
  }

  private static Flux<Object> runMethod(AsyncLockInvocation call, LockInvocationContext context) {
    Lease lease = context.getLease();
    Flux<Object> work =
        Flux.<Object>from((Publisher<?>) call.invoke(context))
            .contextWrite(reactorContext -> reactorContext.put(Lease.class, lease));
    if (!call.method().failOnLoss() && !call.method().interruptOnLoss()) {
      return work;
    }
    // A cancellation rolls a reactive transaction back.
    return work.takeUntilOther(Mono.create(loss -> lease.onLost(loss::success)))
        .concatWith(Mono.fromRunnable(lease::ensureValid));
  }
}
