package dev.baton.spring.internal.transaction;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockInterruptedException;
import dev.baton.LockLostException;
import dev.baton.LockTimeoutException;
import dev.baton.Locker;
import dev.baton.internal.support.Escaper;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/** The ways in which a blocking call waits for a lock. */
public sealed interface WaitPolicy {
  /** Longer than any process runs. */
  Duration UNLIMITED = Duration.ofDays(36_500);

  /** Takes a lease that no thread owns. Returns null only if the policy does not wait. */
  @Nullable Lease acquire(Locker locker);

  /** Enters the client's thread-owned lock. Returns null only if the policy does not wait. */
  @Nullable Lease enter(Locker locker);

  /** Waits until {@code idle} completes. Returns false only if the policy does not wait. */
  boolean await(CompletableFuture<?> idle, String name);

  /** Returns the policy for what remains after {@code elapsedNanos}. */
  default WaitPolicy minusNanos(long elapsedNanos) {
    return this;
  }

  /** Waits up to {@code timeout}, and fails as {@link Baton#acquire} does. */
  record Timed(Duration timeout) implements WaitPolicy {
    public Timed {
      if (timeout == null || timeout.isNegative()) {
        throw new IllegalArgumentException("wait must be zero or positive, but was " + timeout);
      }
    }

    @Override
    public Lease acquire(Locker locker) {
      return locker.acquire(timeout);
    }

    @Override
    public Lease enter(Locker locker) {
      // The second entry outlives withLock.
      return locker.withLock(
          timeout,
          lease -> {
            locker.asLock().lock();
            return lease;
          });
    }

    @Override
    public boolean await(CompletableFuture<?> idle, String name) {
      try {
        idle.get(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
        return true;
      } catch (InterruptedException _) {
        Thread.currentThread().interrupt();
        throw new LockInterruptedException(
            "Interrupted while waiting for lock " + Escaper.quote(name));
      } catch (TimeoutException | ExecutionException _) {
        throw new LockTimeoutException(
            "Lock %s is still in use by an earlier call in this transaction after %d ms. Leases and asynchronous methods are not reentrant."
                .formatted(Escaper.quote(name), timeout.toMillis()));
      }
    }

    @Override
    public Timed minusNanos(long elapsedNanos) {
      Duration remaining = timeout.minusNanos(elapsedNanos);
      return new Timed(remaining.isNegative() ? Duration.ZERO : remaining);
    }
  }

  /** Does not wait for other holders. */
  record Immediate() implements WaitPolicy {
    @Override
    public @Nullable Lease acquire(Locker locker) {
      return locker.tryAcquire().orElse(null);
    }

    @Override
    public @Nullable Lease enter(Locker locker) {
      return locker.asLock().tryLock() ? getEnteredLease(locker) : null;
    }

    @Override
    public boolean await(CompletableFuture<?> idle, String name) {
      return idle.isDone();
    }
  }

  /** Waits through interrupts and outages, as {@link Lock#lock} does. */
  record Uninterruptible() implements WaitPolicy {
    @Override
    public Lease acquire(Locker locker) {
      try {
        return locker.acquireAsync(UNLIMITED).join();
      } catch (CompletionException e) {
        throw e.getCause() instanceof RuntimeException cause ? cause : e;
      }
    }

    @Override
    public Lease enter(Locker locker) {
      locker.asLock().lock();
      return getEnteredLease(locker);
    }

    @Override
    public boolean await(CompletableFuture<?> idle, String name) {
      idle.join();
      return true;
    }
  }

  private static Lease getEnteredLease(Locker locker) {
    try {
      return locker.withLock(Duration.ZERO, lease -> lease);
    } catch (LockLostException lost) {
      locker.asLock().unlock();
      throw lost;
    }
  }
}
