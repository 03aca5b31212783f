package dev.baton.spring.internal.transaction;

import dev.baton.Lease;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The future of {@code acquireAsync} on a thread with a transaction or entities. If that thread
 * blocks on it, the call is a blocking one after all, and the lease is treated as such.
 */
final class AdoptingFuture extends CompletableFuture<Lease> {
  private final Thread caller = Thread.currentThread();
  private final UnaryOperator<Lease> adopt;
  private @Nullable Lease adopted;

  AdoptingFuture(CompletableFuture<Lease> grant, UnaryOperator<Lease> adopt) {
    this.adopt = adopt;
    var _ =
        grant.whenComplete((lease, failure) -> {
          if (failure != null) {
            completeExceptionally(failure);
          } else if (!complete(lease)) {
            lease.release();
          }
        });
    var _ = whenComplete((_, _) -> grant.cancel(false));
  }

  @Override
  public Lease join() {
    return adoptOnCaller(super.join());
  }

  @Override
  public Lease get() throws InterruptedException, ExecutionException {
    return adoptOnCaller(super.get());
  }

  @Override
  public Lease get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    return adoptOnCaller(super.get(timeout, unit));
  }

  private Lease adoptOnCaller(Lease lease) {
    if (!caller.equals(Thread.currentThread())) {
      return lease;
    }
    if (adopted == null) {
      adopted = adopt.apply(lease);
    }
    return adopted;
  }
}
