package dev.baton.spring.internal.lock;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.Lease;
import dev.baton.LockTimeoutException;
import dev.baton.spring.internal.persistence.OptionalLibraries;
import dev.baton.spring.internal.persistence.ReactiveSnapshotProbe;
import dev.baton.spring.internal.persistence.StaleStateException;
import dev.baton.spring.internal.transaction.DatabaseScope;
import dev.baton.spring.internal.transaction.LeaseView;
import dev.baton.spring.internal.transaction.LockInvocationContext;
import dev.baton.spring.internal.transaction.WaitPolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionContextManager;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * The locks that a reactive transaction keeps until it ends. Its calls that have a name in common
 * share that name's lease, and run one at a time. Loaded only if Reactor and spring-tx are present.
 */
final class ReactiveTransactionLocks implements TransactionSynchronization {
  private final TransactionContext transaction;

  /** For each name, the end of the last call that has queued for it. */
  @GuardedBy("this")
  private final Map<String, CompletableFuture<Boolean>> lastCallEnds = new HashMap<>();

  @GuardedBy("this")
  private final Map<String, ReactiveLease> leasesByName = new HashMap<>();

  private final Set<Lease> grantedLeases = ConcurrentHashMap.newKeySet();

  /** The transaction, and each call that waits or runs. The last to end releases the locks. */
  @GuardedBy("this")
  private int referenceCount = 1;

  private ReactiveTransactionLocks(TransactionContext transaction) {
    this.transaction = transaction;
  }

  /** Subscribes to {@code withoutTransaction} if the subscriber has no open transaction. */
  static Flux<Object> runInCallersTransaction(
      AsyncLockInvocation call,
      Function<LockInvocationContext, Flux<Object>> work,
      Flux<Object> withoutTransaction) {
    return TransactionContextManager.currentContext()
        .onErrorComplete(NoTransactionException.class)
        .mapNotNull(ReactiveTransactionLocks::findOrRegister)
        .map(locks -> Flux.defer(() -> locks.enqueue(call, work, withoutTransaction)))
        .defaultIfEmpty(withoutTransaction)
        .flatMapMany(Function.identity());
  }

  private static @Nullable ReactiveTransactionLocks findOrRegister(TransactionContext context) {
    // The context is not thread-safe, and a transaction's calls may start on several threads.
    synchronized (context) {
      var manager = new TransactionSynchronizationManager(context);
      if (!manager.isActualTransactionActive() || !manager.isSynchronizationActive()) {
        return null;
      }
      for (var each : manager.getSynchronizations()) {
        if (each instanceof ReactiveTransactionLocks locks) {
          return locks;
        }
      }
      ReactiveTransactionLocks locks = new ReactiveTransactionLocks(context);
      manager.registerSynchronization(locks);
      return locks;
    }
  }

  private synchronized Flux<Object> enqueue(
      AsyncLockInvocation call,
      Function<LockInvocationContext, Flux<Object>> work,
      Flux<Object> withoutTransaction) {
    if (referenceCount == 0) {
      return withoutTransaction;
    }
    List<String> names = call.request().names();
    if (OptionalLibraries.R2DBC && call.request().scope() == DatabaseScope.CALLER) {
      try {
        ReactiveSnapshotProbe.requireNoSnapshot(transaction);
      } catch (StaleStateException e) {
        return Flux.error(call.request().newRefusal(e));
      }
    }
    referenceCount++;
    // It queues for all its names in one step, so that calls never wait for each other in a cycle.
    List<CompletableFuture<?>> predecessors = new ArrayList<>();
    for (String name : names) {
      predecessors.add(lastCallEnds.getOrDefault(name, CompletableFuture.completedFuture(true)));
    }
    QueuedInvocation queued =
        new QueuedInvocation(
            call, CompletableFuture.allOf(predecessors.toArray(CompletableFuture<?>[]::new)));
    for (String name : names) {
      lastCallEnds.put(name, queued.end);
    }
    // A terminal signal starts the caller's next step before doFinally runs.
    return queued
        .awaitPredecessors()
        .flatMap(queued::acquireLocks)
        .flatMapMany(work)
        .doOnTerminate(queued::finish)
        .doFinally(_ -> queued.finish());
  }

  @Override
  public Mono<Void> beforeCommit(boolean readOnly) {
    return Flux.fromIterable(grantedLeases).doOnNext(Lease::ensureValid).then();
  }

  /** A loss from here on leaves the result as it is. The client logs and counts it. */
  @Override
  public Mono<Void> afterCompletion(int status) {
    return Mono.defer(this::removeReference).onErrorComplete().then();
  }

  private synchronized Mono<Object> removeReference() {
    if (--referenceCount > 0) {
      return Mono.empty();
    }
    return Mono.whenDelayError(
            leasesByName.values().stream().distinct().map(ReactiveLease::release).toList())
        .then(Mono.empty());
  }

  /** One call in the queues of the transaction. */
  private final class QueuedInvocation {
    private final AsyncLockInvocation call;
    private final CompletableFuture<?> predecessors;
    private final CompletableFuture<Boolean> end = new CompletableFuture<>();
    private @Nullable ReactiveLease requestedLease;
    private boolean finished;

    QueuedInvocation(AsyncLockInvocation call, CompletableFuture<?> predecessors) {
      this.call = call;
      this.predecessors = predecessors;
    }

    /** Emits the remainder of the call's wait. */
    Mono<Duration> awaitPredecessors() {
      WaitPolicy.Timed wait = call.method().waitPolicy();
      if (predecessors.isDone()) {
        return Mono.just(wait.timeout());
      }
      // On another thread, so that a long queue of calls does not grow the stack.
      return Mono.fromFuture(predecessors.thenApply(_ -> true), true)
          .timeout(wait.timeout(), Mono.error(this::newTimeout))
          .publishOn(Schedulers.boundedElastic())
          .timed()
          .map(waited -> wait.minusNanos(waited.elapsed().toNanos()).timeout());
    }

    Mono<LockInvocationContext> acquireLocks(Duration wait) {
      synchronized (ReactiveTransactionLocks.this) {
        if (finished) {
          return Mono.empty();
        }
        List<String> missingNames = new ArrayList<>();
        for (String name : call.request().names()) {
          ReactiveLease held = leasesByName.get(name);
          if (held == null) {
            missingNames.add(name);
          } else if (held.isReadLock() && !call.method().read()) {
            throw new IllegalStateException(
                "@WithLock on %s: its transaction holds the lock for reading, so a write would wait for itself. Take the lock for writing first."
                    .formatted(call.method().name()));
          }
        }
        if (!missingNames.isEmpty()) {
          requestedLease = new ReactiveLease(call, missingNames, wait);
          for (String name : missingNames) {
            leasesByName.put(name, requestedLease);
          }
        }
        List<Mono<Lease>> parts = new ArrayList<>();
        for (String name : call.request().names()) {
          parts.add(
              requireNonNull(leasesByName.get(name))
                  .awaitGrant()
                  .map(first -> first.getLease().of(name)));
        }
        return Flux.concat(parts).collectList().map(this::newContext);
      }
    }

    private LockInvocationContext newContext(List<Lease> parts) {
      grantedLeases.addAll(parts);
      Lease lease = LeaseView.of(parts);
      lease.ensureValid();
      return call.method().newContext(lease);
    }

    void finish() {
      synchronized (ReactiveTransactionLocks.this) {
        if (finished) {
          return;
        }
        finished = true;
        if (requestedLease != null && requestedLease.cancelUnlessGranted()) {
          leasesByName.values().removeAll(Set.of(requestedLease));
        }
      }
      var _ = removeReference();
      var _ = predecessors.thenRun(() -> end.complete(true));
    }

    private LockTimeoutException newTimeout() {
      return new LockTimeoutException(
          "@WithLock on %s: another call in the same transaction kept the lock for all of %d ms. A reactive method cannot enter a lock that its caller holds."
              .formatted(call.method().name(), call.method().waitPolicy().timeout().toMillis()));
    }
  }
}
