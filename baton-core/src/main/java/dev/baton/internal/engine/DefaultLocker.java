package dev.baton.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockInterruptedException;
import dev.baton.Locker;
import dev.baton.internal.engine.dispatch.Dispatcher;
import dev.baton.internal.engine.errors.LockExceptions;
import dev.baton.internal.engine.errors.Preconditions;
import dev.baton.internal.engine.queue.LockTable;
import dev.baton.spi.Mode;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Sorted names and a mode, and every way to acquire them. */
record DefaultLocker(
    List<String> names, Mode mode, LockTable table, ReentrantHolds holds, Dispatcher dispatcher)
    implements Locker {

  @Override
  public Locker read() {
    return withMode(Mode.READ);
  }

  @Override
  public Locker permits(int count, int capacity) {
    return withMode(Preconditions.validatePermits(count, capacity));
  }

  @Override
  public Lease acquire(Duration wait) {
    long deadlineNanos = getDeadlineAfter(wait);
    try {
      return requireNonNull(
          acquireAll(
              deadlineNanos,
              name -> {
                holds.checkNoUpgrade(name, mode);
                return table.acquire(name, mode, deadlineNanos);
              }));
    } catch (InterruptedException _) {
      throw restoreInterrupt();
    }
  }

  @Override
  public Optional<Lease> tryAcquire() {
    return Optional.ofNullable(
        acquireAll(dispatcher.nanoTime(), name -> table.tryAcquire(name, mode)));
  }

  @Override
  public CompletableFuture<Lease> acquireAsync(Duration wait) {
    long deadlineNanos = getDeadlineAfter(wait);
    return MultiLockAcquirer.acquireAsync(
        names, deadlineNanos, dispatcher, name -> table.acquireAsync(name, mode, deadlineNanos));
  }

  @Override
  public <T extends @Nullable Object, E extends Exception> T withLock(
      Duration wait, Baton.Work<T, E> work) throws E {
    LockView lock = newLockView();
    Lease lease;
    try {
      lease = lock.enter(getDeadlineAfter(wait));
    } catch (InterruptedException _) {
      throw restoreInterrupt();
    }
    try (Unlocker _ = lock::unlock) {
      return work.run(lease);
    }
  }

  @Override
  public <T extends @Nullable Object> CompletableFuture<T> withLockAsync(
      Duration wait, Function<Lease, ? extends CompletionStage<T>> work) {
    return AsyncLockScope.run(acquireAsync(wait), work, dispatcher);
  }

  @Override
  public Lock asLock() {
    return newLockView();
  }

  @Override
  public String toString() {
    return LockExceptions.describeLock(names, mode);
  }

  private <E extends Exception> @Nullable Lease acquireAll(
      long deadlineNanos, MultiLockAcquirer.SingleAcquirer<E> acquirer) throws E {
    return MultiLockAcquirer.acquire(names, deadlineNanos, dispatcher, acquirer, parts -> parts);
  }

  private LockView newLockView() {
    return new LockView(names, mode, table, holds, dispatcher);
  }

  private long getDeadlineAfter(Duration wait) {
    return dispatcher.getDeadlineAfter(Preconditions.validateWait(wait));
  }

  private Locker withMode(Mode requested) {
    if (mode.kind() != Mode.Kind.EXCLUSIVE && mode.kind() != requested.kind()) {
      throw new IllegalArgumentException("Choose read() or permits(…), not both");
    }
    table.checkSupports(requested);
    return new DefaultLocker(names, requested, table, holds, dispatcher);
  }

  /** Sets the interrupt flag again, and returns the exception to throw. */
  private LockInterruptedException restoreInterrupt() {
    Thread.currentThread().interrupt();
    return LockExceptions.newInterrupted(names);
  }

  /** Lets try-with-resources attach a lost lease's exception to the work's as suppressed. */
  private interface Unlocker extends AutoCloseable {
    @Override
    void close();
  }
}
