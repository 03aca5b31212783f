package dev.baton.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.baton.Lease;
import dev.baton.LockTimeoutException;
import dev.baton.internal.engine.dispatch.Dispatcher;
import dev.baton.internal.engine.errors.LockExceptions;
import dev.baton.internal.engine.queue.DefaultLease;
import dev.baton.internal.engine.queue.LockTable;
import dev.baton.spi.Mode;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * Names and a mode as a JDK lock. The re-entry counts are in {@code holds}, shared by all views.
 */
record LockView(
    List<String> names, Mode mode, LockTable table, ReentrantHolds holds, Dispatcher dispatcher)
    implements Lock {

  @Override
  public void lock() {
    enter(dispatcher.getUnlimitedDeadline(), name -> table.acquireUninterruptibly(name, mode));
  }

  @Override
  public void lockInterruptibly() throws InterruptedException {
    enterInterruptibly(dispatcher.getUnlimitedDeadline());
  }

  @Override
  public boolean tryLock() {
    return enter(dispatcher.nanoTime(), name -> table.tryAcquire(name, mode)) != null;
  }

  @Override
  public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
    try {
      // In the JDK's contract, a negative time means "do not wait".
      enterInterruptibly(dispatcher.getDeadlineAfter(Math.max(0, unit.toNanos(time))));
      return true;
    } catch (LockTimeoutException _) {
      return false;
    }
  }

  @Override
  public void unlock() {
    DefaultLease.closeAll(holds.exit(names, mode));
  }

  @Override
  public Condition newCondition() {
    throw new UnsupportedOperationException("A distributed lock has no conditions");
  }

  @Override
  public String toString() {
    return "Lock " + LockExceptions.describeLock(names, mode);
  }

  Lease enter(long deadlineNanos) throws InterruptedException {
    return requireNonNull(enter(deadlineNanos, name -> table.acquire(name, mode, deadlineNanos)));
  }

  private <E extends Exception> @Nullable Lease enter(
      long deadlineNanos, MultiLockAcquirer.SingleAcquirer<E> acquirer) throws E {
    if (names.size() > 1) {
      names.forEach(name -> holds.checkNoUpgrade(name, mode));
    }
    return MultiLockAcquirer.acquire(
        names,
        deadlineNanos,
        dispatcher,
        name -> {
          DefaultLease held = holds.reenter(name, mode);
          return held != null ? held : holds.register(acquirer.acquire(name));
        },
        parts -> holds.exit(parts.stream().map(Lease::name).toList(), mode));
  }

  private void enterInterruptibly(long deadlineNanos) throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    enter(deadlineNanos);
  }
}
