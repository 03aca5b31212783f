package dev.baton.spring.internal.transaction;

import dev.baton.Baton;
import dev.baton.Election;
import dev.baton.JobRun;
import dev.baton.Lease;
import dev.baton.LockState;
import dev.baton.Locker;
import dev.baton.Snapshot;
import dev.baton.Tick;
import dev.baton.internal.support.Escaper;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;

/**
 * The {@link Baton} that an application injects: a client whose blocking locks follow {@link
 * LockCoordinator}.
 */
public final class TransactionalBaton implements Baton {
  private final Baton client;
  private final LockCoordinator coordinator;
  private final DatabaseScope scope;

  private TransactionalBaton(Baton client, LockCoordinator coordinator, DatabaseScope scope) {
    this.client = client;
    this.coordinator = coordinator;
    this.scope = scope;
  }

  public static TransactionalBaton of(Baton baton) {
    return baton instanceof TransactionalBaton transactional
        ? transactional
        : new TransactionalBaton(baton, new LockCoordinator(), DatabaseScope.CALLER);
  }

  /** Returns a view that shares this one's re-entry counts. */
  public Baton withoutTransactions() {
    return new TransactionalBaton(client, coordinator, DatabaseScope.NONE);
  }

  public Baton getClient() {
    return client;
  }

  public LockCoordinator getCoordinator() {
    return coordinator;
  }

  public LockRequest newRequest(
      Collection<String> names, DatabaseScope methodScope, String methodName) {
    return LockRequest.of(client, names, methodScope, methodName);
  }

  @Override
  public Locker on(Collection<String> names) {
    return new TransactionalLocker(coordinator, LockRequest.of(client, names, scope, null));
  }

  private Locker onName(String name) {
    return on(Collections.singletonList(name));
  }

  @Override
  public Lease acquire(String name, Duration wait) {
    return onName(name).acquire(wait);
  }

  @Override
  public Optional<Lease> tryAcquire(String name) {
    return onName(name).tryAcquire();
  }

  @Override
  public CompletableFuture<Lease> acquireAsync(String name, Duration wait) {
    return onName(name).acquireAsync(wait);
  }

  @Override
  public <T extends @Nullable Object, E extends Exception> T withLock(
      String name, Duration wait, Work<T, E> work) throws E {
    return onName(name).withLock(wait, work);
  }

  @Override
  public <T extends @Nullable Object> CompletableFuture<T> withLockAsync(
      String name, Duration wait, Function<Lease, ? extends CompletionStage<T>> work) {
    return client.withLockAsync(name, wait, work);
  }

  @Override
  public Lock lock(String name) {
    return onName(name).asLock();
  }

  @Override
  public ReadWriteLock readWriteLock(String name) {
    record ReadWriteView(Lock readLock, Lock writeLock) implements ReadWriteLock {}
    return new ReadWriteView(onName(name).read().asLock(), lock(name));
  }

  @Override
  public Election elect(String name, Consumer<Lease> elected, Runnable revoked) {
    return client.elect(name, elected, revoked);
  }

  @Override
  public <E extends Exception> JobRun.Outcome runOnce(String name, Tick tick, Job<E> job) throws E {
    if (scope == DatabaseScope.NONE) {
      return client.runOnce(name, tick, job);
    }
    if (TransactionLocks.isTransactionActive()) {
      throw new IllegalStateException(
          "Job %s was started inside a transaction, so its run would be recorded and its lock released before the commit. Begin the transaction inside the job."
              .formatted(Escaper.quote(name)));
    }
    return client.runOnce(
        name,
        tick,
        job == null
            ? job
            : lease -> {
              coordinator.refreshView(LockRequest.of(client, lease.names(), scope, null), job);
              job.run(lease);
            });
  }

  @Override
  public Optional<JobRun> lastRun(String name) {
    return client.lastRun(name);
  }

  @Override
  public List<LockState> list(String prefix) {
    return client.list(prefix);
  }

  @Override
  public boolean breakLock(String name, long token) {
    return client.breakLock(name, token);
  }

  @Override
  public Snapshot snapshot() {
    return client.snapshot();
  }

  @Override
  public void checkStore() {
    client.checkStore();
  }

  @Override
  public void close() {
    client.close();
  }

  /** Wraps each bean that is one of Baton's own clients, also one that the application defines. */
  public static final class PostProcessor implements BeanPostProcessor {
    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
      return bean instanceof Baton client
              && bean.getClass().getName().startsWith("dev.baton.internal.")
          ? of(client)
          : bean;
    }
  }
}
