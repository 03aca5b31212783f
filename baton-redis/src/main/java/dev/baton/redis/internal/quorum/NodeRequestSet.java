package dev.baton.redis.internal.quorum;

import static java.util.Objects.requireNonNull;

import dev.baton.redis.internal.quorum.NodeHealthTracker.Health;
import dev.baton.spi.Request;
import dev.baton.spi.Validity;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The requests of one {@link QuorumRequest}, by node index. That request's lock guards them. */
final class NodeRequestSet {
  private static final CompletableFuture<?> NOT_SUBMITTED = CompletableFuture.completedFuture(true);

  private final NodeHealthTracker nodes;
  private final Request request;
  private final NodeRequest.Owner owner;
  private final @Nullable NodeRequest[] nodeRequests;
  private final boolean[] excluded;
  private int version;

  NodeRequestSet(NodeHealthTracker nodes, Request request, NodeRequest.Owner owner) {
    this.nodes = nodes;
    this.request = request;
    this.owner = owner;
    this.nodeRequests = new NodeRequest[nodes.size()];
    this.excluded = new boolean[nodes.size()];
  }

  /** Changes whenever an earlier inspection of the nodes may have become outdated. */
  int getVersion() {
    return version;
  }

  void incrementVersion() {
    version++;
  }

  NodeRequest get(int nodeIndex) {
    return requireNonNull(nodeRequests[nodeIndex]);
  }

  boolean isHeldOn(int nodeIndex) {
    NodeRequest nodeRequest = nodeRequests[nodeIndex];
    return nodeRequest != null && nodeRequest.isHeld();
  }

  int count(Predicate<NodeRequest> filter) {
    int matchCount = 0;
    for (NodeRequest nodeRequest : nodeRequests) {
      matchCount += nodeRequest != null && filter.test(nodeRequest) ? 1 : 0;
    }
    return matchCount;
  }

  int countPendingOnHealthyNodes() {
    int pendingCount = 0;
    for (int nodeIndex = 0; nodeIndex < nodeRequests.length; nodeIndex++) {
      NodeRequest nodeRequest = nodeRequests[nodeIndex];
      boolean pending = nodeRequest != null && !nodeRequest.isHeld() && !nodeRequest.isClosed();
      pendingCount += pending && nodes.getHealth(nodeIndex) == Health.HEALTHY ? 1 : 0;
    }
    return pendingCount;
  }

  /** Makes the node unusable until {@link #clearExclusions}. */
  void exclude(int nodeIndex) {
    excluded[nodeIndex] = true;
  }

  void clearExclusions() {
    Arrays.fill(excluded, false);
  }

  boolean isUsable(int nodeIndex) {
    NodeRequest nodeRequest = nodeRequests[nodeIndex];
    return !excluded[nodeIndex] && (nodeRequest == null || !nodeRequest.hasFailed());
  }

  int selectQueueNode() {
    return nodes.selectQueueNode(this::isUsable);
  }

  boolean canReachMajority() {
    int usableCount = 0;
    for (int nodeIndex = 0; nodeIndex < nodeRequests.length; nodeIndex++) {
      usableCount += isUsable(nodeIndex) ? 1 : 0;
    }
    return usableCount >= nodes.getMajority();
  }

  void submit(int nodeIndex) {
    submit(nodeIndex, request);
  }

  /** Submits a queuing request to each node that has no open request. */
  void resubmitMissing() {
    for (int nodeIndex = 0; nodeIndex < nodeRequests.length; nodeIndex++) {
      NodeRequest nodeRequest = nodeRequests[nodeIndex];
      if (nodeRequest == null || nodeRequest.isClosed()) {
        var _ = release(nodeIndex);
        submit(nodeIndex, new Request(request.name(), request.mode(), request.tokens(), true));
      }
    }
  }

  /** Passes the grants not yet taken to {@code consumer}, and returns their tokens, sorted. */
  long[] takeNewGrants(Consumer<Validity> consumer) {
    long[] tokens = new long[nodeRequests.length];
    int grantCount = 0;
    for (NodeRequest nodeRequest : nodeRequests) {
      Validity grant = nodeRequest == null ? null : nodeRequest.takeGrant();
      if (nodeRequest != null && grant != null) {
        consumer.accept(grant);
        tokens[grantCount++] = nodeRequest.getFirstToken();
      }
    }
    Arrays.sort(tokens, 0, grantCount);
    return Arrays.copyOf(tokens, grantCount);
  }

  /** Stores {@code token} on each granting node whose own token matches the filter. */
  void updateToken(long token, LongPredicate nodeTokenFilter) {
    for (NodeRequest nodeRequest : nodeRequests) {
      if (nodeRequest != null
          && nodeRequest.isHeld()
          && nodeTokenFilter.test(nodeRequest.getFirstToken())
          && nodeRequest.updateToken(token)) {
        version++;
      }
    }
  }

  CompletableFuture<?> release(int nodeIndex) {
    NodeRequest nodeRequest = nodeRequests[nodeIndex];
    if (nodeRequest == null) {
      return NOT_SUBMITTED;
    }
    nodeRequests[nodeIndex] = null;
    excluded[nodeIndex] |= nodeRequest.hasFailed();
    return nodeRequest.release();
  }

  /** Returns one future per node, which completes when that node has confirmed the release. */
  List<CompletableFuture<?>> releaseAll() {
    List<CompletableFuture<?>> confirmations = new ArrayList<>(nodeRequests.length);
    for (int nodeIndex = 0; nodeIndex < nodeRequests.length; nodeIndex++) {
      confirmations.add(release(nodeIndex));
    }
    version++;
    return confirmations;
  }

  private void submit(int nodeIndex, Request submitted) {
    nodeRequests[nodeIndex] = new NodeRequest(nodes.getShard(nodeIndex), submitted, owner);
    version++;
  }
}
