package dev.baton;

import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A client for named locks that span processes. Create one per application and share it.
 *
 * <pre>{@code
 * try (Baton baton = Baton.connect("redis://localhost:6379");
 *     Lease lease = baton.acquire("stock:42", Duration.ofSeconds(3))) {
 *   deductStock(lease.token());
 * }
 * }</pre>
 *
 * <p>A name is any Unicode text of 1 to 1,024 UTF-8 bytes, compared exactly. An invalid name or a
 * negative wait causes an {@link IllegalArgumentException}; a closed client, or one with a million
 * calls waiting, an {@link IllegalStateException}.
 *
 * <p>A wait is the time allowed for other holders to finish, so a free lock is granted even with a
 * wait of zero. No call exceeds its wait by more than {@link BatonBuilder#storeTimeout}, plus a
 * round trip for each further name.
 */
public interface Baton extends AutoCloseable {

  /** Connects with default settings, as {@link BatonBuilder#connect} does. */
  static Baton connect(String url) {
    return builder().url(url).connect();
  }

  /** Returns a builder, for settings other than the defaults. */
  static BatonBuilder builder() {
    return new BatonBuilder();
  }

  /**
   * Acquires the lock, waiting in its queue. The lease belongs to no thread and is not reentrant.
   *
   * @throws LockTimeoutException if someone else still holds the lock after {@code wait}
   * @throws StoreUnavailableException if the store does not respond or is recovering
   * @throws LockInterruptedException if the thread is interrupted; its flag stays set
   */
  Lease acquire(String name, Duration wait);

  /**
   * Acquires the lock if it is free now. Empty means that someone holds it. Ignores interrupts.
   *
   * @throws StoreUnavailableException if the store does not respond or is recovering
   */
  Optional<Lease> tryAcquire(String name);

  /**
   * Like {@link #acquire}, without blocking. Cancelling the future leaves the queue. It completes
   * on one of Baton's callback threads, where it is safe to block.
   */
  CompletableFuture<Lease> acquireAsync(String name, Duration wait);

  /**
   * Runs {@code work} under the lock and returns its result. A thread that holds the name through
   * this method or {@link #lock} re-enters without waiting. Fails as {@link #acquire} does.
   *
   * @throws LockLostException if the work returned but the lease had been lost
   */
  <T extends @Nullable Object, E extends Exception> T withLock(
      String name, Duration wait, Work<T, E> work) throws E;

  /**
   * Holds the lock until the stage that {@code work} returns has completed. Never reentrant.
   * Cancelling the future leaves the queue; work that has started keeps the lock until it ends.
   */
  <T extends @Nullable Object> CompletableFuture<T> withLockAsync(
      String name, Duration wait, Function<Lease, ? extends CompletionStage<T>> work);

  /**
   * Returns the lock as a thread-owned, reentrant {@link Lock} without conditions. All views of one
   * name share a re-entry count. {@code unlock()} and re-entry throw {@link LockLostException} if
   * the lease has been lost, and {@code tryLock} throws {@link StoreUnavailableException} rather
   * than return false when the store is unavailable. A lock whose thread has died is released.
   */
  Lock lock(String name);

  /**
   * Returns the lock as a JDK {@link ReadWriteLock}, whose two locks behave as {@link #lock} does.
   * A writer may acquire the read lock too, and excludes others until it has unlocked both. A
   * reader that requests the write lock gets an {@link IllegalStateException} immediately.
   */
  ReadWriteLock readWriteLock(String name);

  /**
   * Selects from 1 to 1,000 names to lock together, for writing unless an option follows. A name
   * that is given twice counts once.
   */
  Locker on(Collection<String> names);

  /** See {@link #on(Collection)}. */
  default Locker on(String... names) {
    return on(names == null ? List.of() : Arrays.asList(names));
  }

  /**
   * Makes this client a candidate for a role that one process has at a time. It stays a candidate
   * after outages and lost terms, until the election or this client is closed. Returns immediately.
   *
   * <p>The callbacks run one at a time on callback threads, {@code revoked} once after each {@code
   * elected}. If {@code elected} is still running when the term ends, it is interrupted first. If
   * it throws, the term ends. Neither {@code maxHold} nor {@code warnAfter} applies to a term.
   */
  Election elect(String name, Consumer<Lease> elected, Runnable revoked);

  /**
   * Runs {@code job} on this thread unless some node has run it for this tick, or still runs it. It
   * holds the lock {@code job:<name>} meanwhile, and is interrupted if that is lost.
   *
   * <p>If the store is unavailable, the call retries for one lease plus {@code storeTimeout}, and
   * through a recovery that begins in that time, but for at most half a period. Then the failure is
   * logged and returned. It is not thrown, since that would cancel a {@code
   * ScheduledExecutorService}'s later runs. The job's own exception is thrown, unless its lease was
   * lost.
   *
   * @return {@code SUCCEEDED}, {@code LOST}, {@code SKIPPED} or {@code STORE_UNAVAILABLE}
   */
  <E extends Exception> JobRun.Outcome runOnce(String name, Tick tick, Job<E> job) throws E;

  /**
   * Queries the store for a job's last run on any node. The record lasts 35 days, or two periods if
   * that is more.
   *
   * @throws StoreUnavailableException if the store does not respond
   */
  Optional<JobRun> lastRun(String name);

  /**
   * Lists the locks in use by all clients whose names start with {@code prefix}, sorted by name. It
   * reads the store in small pages, so it is not an atomic snapshot.
   *
   * @throws StoreUnavailableException if the store does not respond or is recovering
   */
  List<LockState> list(String prefix);

  /**
   * Revokes the grant that has this token. Its process is notified within a heartbeat, and the lock
   * is released once that process has reported the loss, or its session has expired. Threads of one
   * process can hand a grant to each other in its first 250 ms: any of their tokens identifies it.
   *
   * @return false, having changed nothing, if no current grant of the lock has the token
   * @throws StoreUnavailableException if the store does not respond or is recovering
   */
  boolean breakLock(String name, long token);

  /** Lists this client's holders, waiters and elections, without I/O. */
  Snapshot snapshot();

  /**
   * Checks whether the store can grant locks now, for a health check.
   *
   * @throws StoreUnavailableException if it does not respond or is recovering
   */
  void checkStore();

  /**
   * Resigns from elections, fails waiting calls, gives holders {@link BatonBuilder#closeTimeout} to
   * finish, and disconnects. Leases still open then are reported lost, and are released when the
   * session expires. Called from an {@code elected} or {@code revoked} callback, it returns
   * immediately, and the client disconnects after that callback has returned.
   */
  @Override
  void close();

  /** Code to run under a lock. */
  @FunctionalInterface
  interface Work<T extends @Nullable Object, E extends Exception> {
    T run(Lease lease) throws E;
  }

  /** Code to run once per tick. */
  @FunctionalInterface
  interface Job<E extends Exception> {
    void run(Lease lease) throws E;
  }
}
