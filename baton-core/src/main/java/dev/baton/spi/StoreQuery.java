package dev.baton.spi;

import dev.baton.Holder;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A store operation that does not acquire or release a lock. Each is idempotent.
 *
 * @param <T> the type of the result
 */
public sealed interface StoreQuery<T> {

  /**
   * Finds the holders of a lock, or at least the first two. It completes after the events of all
   * earlier requests for {@code name} have been delivered.
   */
  record Inspect(String name) implements StoreQuery<List<Holder>> {}

  /**
   * Reads one page of the locks in use. A name may appear on several pages.
   *
   * @param cursor empty for the first page, otherwise {@link LockStore.Page#next} of the last one
   */
  record ListLocks(String prefix, String cursor) implements StoreQuery<LockStore.Page> {}

  /**
   * Marks the grant that reserved {@code token} as revoked, which its holder detects with its next
   * heartbeat. The result is false if there is no such grant.
   */
  record Revoke(String name, long token) implements StoreQuery<Boolean> {}

  /** Reads a record that has not expired. A record and a lock may have the same name. */
  record ReadRecord(String name) implements StoreQuery<Optional<VersionedRecord>> {}

  /**
   * Writes a record, which survives sessions and failovers for {@code retention}. The result is
   * false if the stored record has a higher version.
   */
  record WriteRecord(String name, long version, String text, Duration retention)
      implements StoreQuery<Boolean> {}

  /** Returns whether the result depends on lock state, which is incomplete during a grace. */
  default boolean readsLockState() {
    return !(this instanceof ReadRecord || this instanceof WriteRecord);
  }

  /** Casts the value of a {@code switch} over this query, from which Java cannot infer T. */
  @SuppressWarnings("unchecked")
  default T castResult(Object result) {
    return (T) result;
  }

  /** Like {@link #castResult}, for a future of the result. */
  @SuppressWarnings("unchecked")
  default CompletableFuture<T> castFuture(CompletableFuture<?> future) {
    return (CompletableFuture<T>) future;
  }
}
