package dev.baton.redis.internal.store;

import dev.baton.redis.internal.script.ScriptReply;

/** Detects from a heartbeat that a waiter may have missed its grant. Not thread-safe. */
final class GrantSequenceTracker {
  private long lastSequenceNumber;
  private long evictionCount;

  /** A message after a gap is not counted, so that the next heartbeat detects the gap. */
  void recordMessage(long sequenceNumber) {
    if (sequenceNumber == lastSequenceNumber + 1) {
      lastSequenceNumber = sequenceNumber;
    }
  }

  /** Starts from the counts of a new epoch or session, in which all waiters are sent anyway. */
  void restart(ScriptReply.Renewed reply) {
    lastSequenceNumber = reply.publishedGrantCount();
    evictionCount = reply.evictionCount();
  }

  /**
   * Returns whether the waiters must be sent again: once after each gap, and once after each
   * eviction, which frees a lock only when a command touches it.
   */
  boolean recordRenewal(ScriptReply.Renewed reply) {
    boolean mustResend =
        reply.publishedGrantCount() > lastSequenceNumber || reply.evictionCount() != evictionCount;
    lastSequenceNumber = Math.max(lastSequenceNumber, reply.publishedGrantCount());
    evictionCount = reply.evictionCount();
    return mustResend;
  }

  /** Forces a gap, because the next server may have older data with a lower count. */
  void reset() {
    lastSequenceNumber = -1;
  }
}
