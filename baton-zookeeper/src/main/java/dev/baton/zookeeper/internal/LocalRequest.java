package dev.baton.zookeeper.internal;

import dev.baton.internal.support.Ticker;
import dev.baton.spi.Request;

/**
 * The state of one request of this client. It has few fields, because each held lock retains one.
 */
final class LocalRequest {
  final long id;
  final Request request;
  final String lockPath;
  final long createdAtNanos = Ticker.SYSTEM.nanoTime();

  /** Whether its znode is known to exist, with {@link #sequence} and {@link #zxid}. */
  boolean hasNode;

  int sequence;
  long zxid;

  /** Whether a create or delete of its znode was sent, and no response has arrived. */
  boolean outcomeUnknown;

  /** Whether its lock had other requests at the last read, or is predicted to have. */
  boolean contended;

  boolean hasWaited;
  boolean granted;

  LocalRequest(long id, Request request, String lockPath) {
    this.id = id;
    this.request = request;
    this.lockPath = lockPath;
  }
}
