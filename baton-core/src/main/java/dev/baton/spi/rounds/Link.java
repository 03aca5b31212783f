package dev.baton.spi.rounds;

import dev.baton.Holder;
import dev.baton.spi.LockStore;
import dev.baton.spi.Request;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.VersionedRecord;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A link to a server that cannot lose data, and that expires sessions itself.
 *
 * <p>The methods from {@link #inspect} to {@link #writeRecord} execute a {@link StoreQuery}. A
 * query that fails three times fails alone, without an outage. If retrying cannot help, throw
 * {@link IllegalStateException}: the query then fails at once, and the link stays open.
 */
public non-sealed interface Link extends ServerLink {

  /**
   * Acquires or releases one request.
   *
   * @param id unique within the session
   */
  record Change(long id, Request request, boolean isAcquire) {
    public String name() {
      return request.name();
    }
  }

  /** Receives changes to the session that the server has committed. Each method is idempotent. */
  interface EventListener {
    void granted(long id, long firstToken);

    void rejected(long id, String reason);

    void revoked(long id);

    /** Makes the next calls of {@link #apply} repeat every waiting request. */
    void resendRequests();

    /** The server does not have the session. The reason completes "the lock was lost because …". */
    void sessionEnded(String reason);
  }

  /** Opens the session, and returns how long the server keeps it without a heartbeat. */
  Duration join(String sessionId) throws Exception;

  /** Sends a heartbeat. Also reports what {@link #poll} would report, and revoked grants. */
  void renew(String sessionId, EventListener listener) throws Exception;

  /**
   * Applies the changes in order. An acquire that is neither granted nor rejected is enqueued if
   * {@link Request#queues}, and is otherwise not stored. No part of an earlier call may take effect
   * after this call.
   */
  void apply(String sessionId, List<Change> changes, EventListener listener) throws Exception;

  /** Removes an ended session of this client, with all its requests. */
  void removeSession(String sessionId) throws Exception;

  /** Returns the holders by name. A name without holders may be absent. */
  Map<String, List<Holder>> inspect(Set<String> names) throws Exception;

  LockStore.Page list(String prefix, String cursor) throws Exception;

  boolean revoke(String name, long token) throws Exception;

  Optional<VersionedRecord> readRecord(String name) throws Exception;

  boolean writeRecord(String name, long version, String text, Duration retention) throws Exception;
}
