package dev.baton.redis.internal.quorum;

import dev.baton.Holder;
import dev.baton.redis.internal.script.ShardLockState;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Checks a holder on the queue node against the other nodes. If a client disconnects from the queue
 * node, its grant remains there until its session expires, although a majority may be free.
 */
final class StaleGrantDetector {
  private static final Duration MIN_STALE_AGE = Duration.ofMillis(100);

  enum Result {
    /** Another client holds the lock, or precedes this one in the queue. */
    HELD,
    /** The queue node refused the request, but the lock has been released since. */
    FREE,
    /** Two inspections in a row found the same grant on the queue node and a free majority. */
    STALE,
    /** The grant may be about to reach the other nodes, so another inspection is needed. */
    RETRY
  }

  private long suspectToken;

  /** {@code states} has the lock's state on each node, or null where the node did not reply. */
  Result classify(
      List<@Nullable ShardLockState> states,
      int queueNode,
      NodeRequestSet nodeRequests,
      int majority) {
    int freeCount = 0;
    for (int nodeIndex = 0; nodeIndex < states.size(); nodeIndex++) {
      ShardLockState state = states.get(nodeIndex);
      boolean isFree = state != null && state.holders().isEmpty();
      freeCount += isFree && nodeIndex != queueNode && nodeRequests.isUsable(nodeIndex) ? 1 : 0;
    }
    boolean refused = nodeRequests.get(queueNode).wasRefused();
    ShardLockState queueState = states.get(queueNode);
    Holder holder =
        queueState == null || queueState.holders().isEmpty()
            ? null
            : queueState.holders().getFirst();
    // Only the first waiter may ignore a stale grant, or waiters would lose their order.
    boolean mustWait =
        !refused && holder != null && queueState != null && !queueState.callerIsNext();
    if (refused && queueState != null && holder == null) {
      return Result.FREE;
    } else if (freeCount < majority || mustWait) {
      return Result.HELD;
    } else if (holder != null
        && holder.token() == suspectToken
        && holder.age().compareTo(MIN_STALE_AGE) > 0) {
      return Result.STALE;
    }
    suspectToken = holder == null ? 0 : holder.token();
    return Result.RETRY;
  }
}
