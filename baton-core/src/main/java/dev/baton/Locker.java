package dev.baton;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What to lock, from {@link Baton#on}, and the ways to acquire it. It is immutable and holds
 * nothing, so it may be kept and shared, or made for each call.
 *
 * <pre>{@code
 * baton.on("config").read().acquire(wait);
 * baton.on("partner-api").permits(1, 10).acquire(wait);
 * baton.on("account:1", "account:2").acquire(wait);
 * }</pre>
 *
 * <p>Several names are acquired all or none, within one wait, and always in sorted order, so two
 * such calls never deadlock. Each acquiring method behaves as {@link Baton}'s method of that name.
 */
public interface Locker {

  /**
   * Shares the lock with other readers. A reader queues behind a waiting writer, and a writer is
   * anyone who acquires the name without an option.
   */
  Locker read();

  /**
   * Acquires {@code count} of a semaphore's {@code capacity} permits. {@code capacity} is from 1 to
   * 1,000,000, and {@code count} from 1 to {@code capacity}. A call fails with an {@link
   * IllegalStateException} if the name is in use with another capacity.
   *
   * @throws IllegalArgumentException if {@code count} or {@code capacity} is out of range, or they
   *     allow over 2,000 holders
   * @throws UnsupportedOperationException on a Redis quorum, which cannot enforce a capacity
   */
  Locker permits(int count, int capacity);

  /** See {@link Baton#acquire}. */
  Lease acquire(Duration wait);

  /** See {@link Baton#tryAcquire}. */
  Optional<Lease> tryAcquire();

  /** See {@link Baton#acquireAsync}. */
  CompletableFuture<Lease> acquireAsync(Duration wait);

  /**
   * See {@link Baton#withLock}. A thread re-enters a name if it holds it exclusively or with the
   * same option. Any other request, such as a reader's for the write lock, would wait for the
   * thread itself, and fails immediately with an {@link IllegalStateException}.
   */
  <T extends @Nullable Object, E extends Exception> T withLock(Duration wait, Baton.Work<T, E> work)
      throws E;

  /** See {@link Baton#withLockAsync}. */
  <T extends @Nullable Object> CompletableFuture<T> withLockAsync(
      Duration wait, Function<Lease, ? extends CompletionStage<T>> work);

  /** See {@link Baton#lock}. It re-enters as {@link #withLock} does. */
  Lock asLock();
}
