package dev.baton.spring.internal.transaction;

import static java.util.Objects.requireNonNull;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockInterruptedException;
import dev.baton.LockLostException;
import dev.baton.LockTimeoutException;
import dev.baton.Locker;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The {@link Locker} of a {@link TransactionalBaton}. */
record TransactionalLocker(LockCoordinator coordinator, LockRequest request) implements Locker {
  private static final Object[] NO_ARGUMENTS = {};

  @Override
  public Locker read() {
    return new TransactionalLocker(coordinator, request.withMode(LockMode.READ));
  }

  @Override
  public Locker permits(int count, int capacity) {
    Locker locker = request.locker().permits(count, capacity);
    LockMode mode = new LockMode(false, count, capacity);
    return new TransactionalLocker(
        coordinator,
        new LockRequest(request.client(), locker, request.names(), mode, request.scope(), null));
  }

  @Override
  public Lease acquire(Duration wait) {
    return requireNonNull(
        coordinator.getLeases().acquire(request, new WaitPolicy.Timed(wait), NO_ARGUMENTS));
  }

  @Override
  public Optional<Lease> tryAcquire() {
    return Optional.ofNullable(
        coordinator.getLeases().acquire(request, new WaitPolicy.Immediate(), NO_ARGUMENTS));
  }

  @Override
  public CompletableFuture<Lease> acquireAsync(Duration wait) {
    CompletableFuture<Lease> grant = request.locker().acquireAsync(wait);
    return LockCoordinator.hasDatabaseState(request)
        ? new AdoptingFuture(grant, lease -> coordinator.getLeases().adopt(request, lease))
        : grant;
  }

  @Override
  public <T extends @Nullable Object, E extends Exception> T withLock(
      Duration wait, Baton.Work<T, E> work) throws E {
    Lease lease =
        requireNonNull(
            coordinator
                .getReentrantLocks()
                .enter(request, new WaitPolicy.Timed(wait), new Object[] {work}, false));
    try (Exit _ = this::exit) {
      return work.run(lease);
    }
  }

  @Override
  public <T extends @Nullable Object> CompletableFuture<T> withLockAsync(
      Duration wait, Function<Lease, ? extends CompletionStage<T>> work) {
    return request.locker().withLockAsync(wait, work);
  }

  @Override
  public Lock asLock() {
    return new LockView(this);
  }

  @Override
  public String toString() {
    return request.locker().toString();
  }

  private boolean enter(WaitPolicy wait) {
    return coordinator.getReentrantLocks().enter(request, wait, NO_ARGUMENTS, false) != null;
  }

  private void exit() {
    LockLostException loss = coordinator.getReentrantLocks().exit(request);
    if (loss != null) {
      throw loss;
    }
  }

  /** Lets try-with-resources throw the work's exception, with a loss as a suppressed one. */
  private interface Exit extends AutoCloseable {
    @Override
    void close();
  }

  private record LockView(TransactionalLocker locker) implements Lock {
    @Override
    public void lock() {
      locker.enter(new WaitPolicy.Uninterruptible());
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
      enterInterruptibly(WaitPolicy.UNLIMITED);
    }

    @Override
    public boolean tryLock() {
      return locker.enter(new WaitPolicy.Immediate());
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
      try {
        enterInterruptibly(Duration.ofNanos(Math.max(0, unit.toNanos(time))));
        return true;
      } catch (LockTimeoutException _) {
        return false;
      }
    }

    @Override
    public void unlock() {
      locker.exit();
    }

    @Override
    public Condition newCondition() {
      return locker.request.locker().asLock().newCondition();
    }

    @Override
    public String toString() {
      return "Lock " + locker;
    }

    private void enterInterruptibly(Duration timeout) throws InterruptedException {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      try {
        locker.enter(new WaitPolicy.Timed(timeout));
      } catch (LockInterruptedException e) {
        Thread.interrupted();
        throw new InterruptedException(e.getMessage());
      }
    }
  }
}
