package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.function.BooleanSupplier;

/** The blocking ways to run code under a lock of the {@link Baton} bean. */
enum BlockingCall {
  WITH_LOCK,
  ACQUIRE,
  TRY_ACQUIRE,
  SEVERAL_NAMES,
  LOCK,
  LOCK_INTERRUPTIBLY,
  TRY_LOCK,
  TIMED_TRY_LOCK,
  WRITE_LOCK,
  JOIN;

  private static final Duration WAIT = Duration.ofSeconds(20);

  boolean run(Baton baton, String name, BooleanSupplier work) {
    if (this == WITH_LOCK) {
      return baton.withLock(name, WAIT, _ -> work.getAsBoolean());
    }
    Runnable release = acquire(baton, name);
    try {
      return work.getAsBoolean();
    } finally {
      release.run();
    }
  }

  /** Returns the release. */
  Runnable acquire(Baton baton, String name) {
    Lock lock = this == WRITE_LOCK ? baton.readWriteLock(name).writeLock() : baton.lock(name);
    try {
      return switch (this) {
        case ACQUIRE -> baton.acquire(name, WAIT)::close;
        case TRY_ACQUIRE -> baton.tryAcquire(name).orElseThrow()::close;
        case SEVERAL_NAMES -> baton.on(name, name + ":other").acquire(WAIT)::close;
        case JOIN -> baton.acquireAsync(name, WAIT).join()::close;
        case WITH_LOCK, LOCK, WRITE_LOCK -> {
          lock.lock();
          yield lock::unlock;
        }
        case LOCK_INTERRUPTIBLY -> {
          lock.lockInterruptibly();
          yield lock::unlock;
        }
        case TRY_LOCK, TIMED_TRY_LOCK -> {
          assertThat(
                  this == TRY_LOCK
                      ? lock.tryLock()
                      : lock.tryLock(WAIT.toSeconds(), TimeUnit.SECONDS))
              .isTrue();
          yield lock::unlock;
        }
      };
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }
}
