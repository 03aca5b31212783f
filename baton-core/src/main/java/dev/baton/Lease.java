package dev.baton;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A held lock. It renews itself until it is closed, and any thread may close it. */
public interface Lease extends AutoCloseable {

  /** The lock's name. For several, their list as text. */
  String name();

  /** The names that it holds, sorted. */
  List<String> names();

  /**
   * The part that holds one of its names, with that name's token. Close the whole, not its parts.
   *
   * @throws IllegalArgumentException if the name is not one of them
   */
  Lease of(String name);

  /**
   * The fencing token: higher than that of every earlier grant of this name, and below 2^53. A
   * resource that rejects lower tokens is safe even from a holder that was paused mid-write. A
   * token for reading or for permits is only guaranteed to exceed those of earlier exclusive
   * grants.
   *
   * @throws IllegalStateException if it holds several names: use {@code of(name).token()}
   */
  long token();

  /**
   * Whether this lease still holds the lock. It becomes false before anyone else can be granted,
   * and stays false. Does no I/O and takes no lock.
   */
  boolean isValid();

  /** Throws {@link LockLostException} unless {@link #isValid}. */
  void ensureValid();

  /**
   * Runs {@code action} once, on a callback thread, if this lease is or gets lost. A lease that is
   * closed while valid runs nothing.
   */
  void onLost(Runnable action);

  /**
   * Releases the lock and returns once others can acquire it. If the store is unavailable, it
   * returns after {@link BatonBuilder#storeTimeout} and the release continues in the background.
   * Works on an interrupted thread. Later calls do nothing.
   *
   * @throws LockLostException if the lease had been lost before this call
   */
  @Override
  void close();

  /** Like {@link #close}, but returns false if the lease had been lost or was already closed. */
  boolean release();

  /** Like {@link #close}, but returns immediately. The future completes as {@code close} would. */
  CompletableFuture<Void> closeAsync();
}
