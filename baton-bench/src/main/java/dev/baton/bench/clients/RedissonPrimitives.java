package dev.baton.bench.clients;

import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.stream.Stream;
import org.redisson.api.RBucket;
import org.redisson.api.RLock;
import org.redisson.api.RPermitExpirableSemaphore;
import org.redisson.api.RSemaphore;
import org.redisson.api.RedissonClient;

/** Redisson's primitives. It has no election and no run-once job, so those are built on a lock. */
class RedissonPrimitives implements Primitives {
  /** As long as the watchdog's lease of an {@code RLock}. */
  private static final long PERMIT_SECONDS = 30;

  private final RedissonClient redisson;

  RedissonPrimitives(RedissonClient redisson) {
    this.redisson = redisson;
  }

  /** Uses the semaphore whose permits expire if their holder dies. */
  static Primitives withExpirablePermits(RedissonClient redisson) {
    return new RedissonPrimitives(redisson) {
      @Override
      public LockAdapter permit(String name, int capacity) {
        RPermitExpirableSemaphore semaphore = redisson.getPermitExpirableSemaphore(name);
        semaphore.trySetPermits(capacity);
        return work -> {
          String permit = semaphore.acquire(PERMIT_SECONDS, TimeUnit.SECONDS);
          try {
            work.run();
          } finally {
            semaphore.release(permit);
          }
        };
      }
    };
  }

  /** With the multi-lock that keeps a group of names in one key, and takes them in one call. */
  static Primitives withGroupLock(RedissonClient redisson) {
    return new RedissonPrimitives(redisson) {
      @Override
      public LockAdapter multiLock(String firstName, String secondName) {
        return adapt(redisson.getMultiLock("accounts", List.of(firstName, secondName)));
      }
    };
  }

  @Override
  public LockAdapter readLock(String name) {
    return adapt(redisson.getReadWriteLock(name).readLock());
  }

  @Override
  public LockAdapter writeLock(String name) {
    return adapt(redisson.getReadWriteLock(name).writeLock());
  }

  @Override
  public LockAdapter permit(String name, int capacity) {
    RSemaphore semaphore = redisson.getSemaphore(name);
    semaphore.trySetPermits(capacity);
    return work -> {
      semaphore.acquire();
      try {
        work.run();
      } finally {
        semaphore.release();
      }
    };
  }

  /** Sorted, or opposite transfers would block each other until one of them timed out. */
  @Override
  public LockAdapter multiLock(String firstName, String secondName) {
    return adapt(
        redisson.getMultiLock(
            Stream.of(firstName, secondName)
                .sorted()
                .map(redisson::getLock)
                .toArray(RLock[]::new)));
  }

  @Override
  public LockAdapter leadership(String name) {
    return adapt(redisson.getLock(name));
  }

  @Override
  public LockAdapter tick(String name, Instant scheduled) {
    RLock lock = redisson.getLock(name);
    RBucket<Long> lastTick = redisson.getBucket(name + ":last");
    return work -> {
      if (!lock.tryLock()) {
        return;
      }
      try {
        Long last = lastTick.get();
        if (last == null || last < scheduled.toEpochMilli()) {
          lastTick.set(scheduled.toEpochMilli());
          work.run();
        }
      } finally {
        lock.unlock();
      }
    };
  }

  private static LockAdapter adapt(Lock lock) {
    return work -> LockClient.runLocked(lock, work);
  }
}
