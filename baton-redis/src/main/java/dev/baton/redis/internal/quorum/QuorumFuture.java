package dev.baton.redis.internal.quorum;

import dev.baton.redis.internal.quorum.NodeHealthTracker.Health;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Combines one reply per node. It completes when a majority and every healthy node have replied,
 * and fails when too many have failed for a majority.
 */
final class QuorumFuture implements PeriodicCheck {
  private final NodeHealthTracker nodes;
  private final List<? extends CompletableFuture<?>> replies;
  private final CompletableFuture<Boolean> result = new CompletableFuture<>();

  QuorumFuture(NodeHealthTracker nodes, List<? extends CompletableFuture<?>> replies) {
    this.nodes = nodes;
    this.replies = replies;
  }

  CompletableFuture<Boolean> start() {
    for (CompletableFuture<?> reply : replies) {
      var _ = reply.whenComplete((_, _) -> checkTimeouts());
    }
    return result;
  }

  @Override
  public void checkTimeouts() {
    int successCount = 0;
    int failureCount = 0;
    boolean awaitsHealthyNode = false;
    for (int nodeIndex = 0; nodeIndex < replies.size(); nodeIndex++) {
      CompletableFuture<?> reply = replies.get(nodeIndex);
      if (!reply.isDone()) {
        awaitsHealthyNode |= nodes.getHealth(nodeIndex) == Health.HEALTHY;
      } else if (reply.isCompletedExceptionally()) {
        failureCount++;
      } else {
        successCount++;
      }
    }
    if (successCount >= nodes.getMajority() && !awaitsHealthyNode) {
      result.complete(true);
    } else if (replies.size() - failureCount < nodes.getMajority()) {
      result.completeExceptionally(nodes.newOutageException());
    }
  }
}
