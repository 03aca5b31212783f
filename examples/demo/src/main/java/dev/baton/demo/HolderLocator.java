package dev.baton.demo;

import dev.baton.Baton;
import dev.baton.LockTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Finds the node that holds the stock's lock, and suspends it while it does. */
final class HolderLocator {
  /** The time for a release that a node sent just before its suspension to take effect. */
  private static final Duration RELEASE_DELAY = Duration.ofMillis(300);

  /** One node at one instant. {@code lock} is null unless the node responded. */
  record NodeSample(
      int number,
      ShopNode.State state,
      boolean mayHaveStaleLocks,
      LockReport.@Nullable Usage lock) {
    boolean isHolding() {
      return lock != null && lock.holding();
    }

    boolean isUnresponsive() {
      return state == ShopNode.State.UP && lock == null;
    }
  }

  private final List<ShopNode> nodes;
  private final Baton baton;

  HolderLocator(List<ShopNode> nodes, Baton baton) {
    this.nodes = nodes;
    this.baton = baton;
  }

  /**
   * Reads the stock from a node that responded. The proxy is bypassed to keep its rotation even.
   */
  Optional<Long> pollStock(List<NodeSample> samples) {
    return samples.stream()
        .filter(sample -> sample.lock() != null)
        .findFirst()
        .flatMap(sample -> getNode(sample).getClient().pollStock().join());
  }

  /** Queries all running nodes concurrently for their use of the stock's lock. */
  List<NodeSample> sampleNodes() {
    List<CompletableFuture<NodeSample>> futures =
        nodes.stream().map(HolderLocator::sampleNode).toList();
    return futures.stream().map(CompletableFuture::join).toList();
  }

  private static CompletableFuture<NodeSample> sampleNode(ShopNode node) {
    CompletableFuture<Optional<LockReport>> response =
        node.isUp()
            ? node.getClient().pollLocks()
            : CompletableFuture.completedFuture(Optional.empty());
    ShopNode.State state = node.getState();
    return response.thenApply(report ->
        new NodeSample(
            node.getNumber(),
            state,
            node.mayHaveStaleLocks(),
            report.map(LockReport::getStockLockUsage).orElse(null)));
  }

  /** Returns the running node that reports holding the stock's lock. */
  Optional<ShopNode> findHolder() {
    return sampleNodes().stream().filter(NodeSample::isHolding).findAny().map(this::getNode);
  }

  /**
   * Makes one attempt to suspend a node while it holds the lock. The lock can move before the
   * signal arrives; in that case the node is resumed and the result is empty.
   */
  Optional<ShopNode> suspendHolder() {
    Optional<ShopNode> holder = findHolder();
    holder.ifPresent(ShopNode::suspend);
    boolean stuck = false;
    try {
      stuck = holder.isPresent() && isLockStuckFor(RELEASE_DELAY);
    } finally {
      if (!stuck) {
        holder.ifPresent(ShopNode::resume);
      }
    }
    return stuck ? holder : Optional.empty();
  }

  /**
   * Whether a suspended or dead node holds the lock. Such a node cannot be queried, so this checks
   * that the lock stays held, the stock does not change, and no running node reports holding it.
   */
  boolean isLockStuckFor(Duration duration) {
    Optional<Long> stockBefore = pollStock(sampleNodes());
    try {
      baton.acquire(LockReport.STOCK_LOCK, duration).release();
      return false;
    } catch (LockTimeoutException _) {
      List<NodeSample> samples = sampleNodes();
      return samples.stream().noneMatch(node -> node.isHolding() || node.isUnresponsive())
          && stockBefore.isPresent()
          && stockBefore.equals(pollStock(samples));
    }
  }

  private ShopNode getNode(NodeSample sample) {
    return nodes.get(sample.number() - 1);
  }
}
