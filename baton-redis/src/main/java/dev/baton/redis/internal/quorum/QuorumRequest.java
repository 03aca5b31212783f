package dev.baton.redis.internal.quorum;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.Backoff;
import dev.baton.internal.support.DeferringLock;
import dev.baton.internal.support.Ticker;
import dev.baton.redis.internal.quorum.NodeHealthTracker.Health;
import dev.baton.redis.internal.script.ShardLockState;
import dev.baton.spi.Request;
import dev.baton.spi.Validity;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/// One request on a quorum, made of one [NodeRequest] per node.
///
/// | Phase | Meaning | Next |
/// |---|---|---|
/// | `QUEUED` | Waits on one node, the queue node, which orders all waiters | `ACQUIRING_MAJORITY` |
/// | `ACQUIRING_MAJORITY` | Granted there. Waits on the other nodes, where the previous holder's release may still be in flight | `STORING_TOKEN`, `CHECKING_CONFLICT` |
/// | `CHECKING_CONFLICT` | No majority in time. Inspects the nodes, to tell a competing client from a slow reply | `STORING_TOKEN`, `BACKING_OFF` |
/// | `BACKING_OFF` | Has released every node, because clients with different queue nodes can block each other | `QUEUED` |
/// | `STORING_TOKEN` | Has chosen the highest token of a majority, which exceeds the previous holder's, and stores it on a majority for the next holder | `HELD`, `BACKING_OFF` |
/// | `HELD` | Granted. Its requests on the remaining nodes stay queued, and count once granted | `CLOSED` |
///
/// A release leads to `CLOSED` from every phase, and so does a refusal or an outage if the request
/// does not queue.
final class QuorumRequest implements PeriodicCheck, NodeRequest.Owner {
  private static final Duration INITIAL_MAJORITY_TIMEOUT = Duration.ofMillis(50);
  private static final Duration MAX_MAJORITY_TIMEOUT = Duration.ofMillis(800);
  private static final long ALL_NODES_TIMEOUT_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
  private static final long FIRST_INSPECTION_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
  private static final long INSPECTION_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** What a request needs from its store. Called without the request's lock. */
  interface Host {
    /** The listener has received the result, or the request has been released. */
    void handleDecided(QuorumRequest request);

    /** The request needs no more calls of {@link #checkTimeouts}. */
    void stopPeriodicChecks(QuorumRequest request);

    /** Queries every node for the lock's holders, and then calls {@link #handleInspection}. */
    void inspectAllNodes(QuorumRequest request);
  }

  private enum Phase {
    QUEUED,
    ACQUIRING_MAJORITY,
    CHECKING_CONFLICT,
    BACKING_OFF,
    STORING_TOKEN,
    HELD,
    CLOSED
  }

  private final NodeHealthTracker nodes;
  private final Request request;
  private final Request.Listener listener;
  private final Host host;

  // Error Prone cannot see that a DeferringLock holds the lock while it runs a lambda. So the
  // methods that take the lock suppress the GuardedBy check.
  private final DeferringLock lock = new DeferringLock();

  @GuardedBy("lock")
  private final NodeRequestSet nodeRequests;

  @GuardedBy("lock")
  private final StaleGrantDetector staleGrantDetector = new StaleGrantDetector();

  @GuardedBy("lock")
  private final Backoff backoff = new Backoff(INITIAL_MAJORITY_TIMEOUT, MAX_MAJORITY_TIMEOUT);

  @GuardedBy("lock")
  private Phase phase = Phase.QUEUED;

  @GuardedBy("lock")
  private int queueNode;

  @GuardedBy("lock")
  private long phaseDeadlineNanos;

  @GuardedBy("lock")
  private long majorityRequestedAtNanos;

  @GuardedBy("lock")
  private long token;

  @GuardedBy("lock")
  private @Nullable MajorityValidity validity;

  @GuardedBy("lock")
  private boolean hasInspected;

  private volatile boolean heldAtLastCheck;
  private volatile boolean decided;

  QuorumRequest(NodeHealthTracker nodes, Request request, Request.Listener listener, Host host) {
    this.nodes = nodes;
    this.request = request;
    this.listener = listener;
    this.host = host;
    this.nodeRequests = new NodeRequestSet(nodes, request, this);
  }

  String getLockName() {
    return request.name();
  }

  @SuppressWarnings("GuardedBy")
  void start() {
    lock.run(this::enqueue);
  }

  /** Returns one future per node, which completes when that node has confirmed the release. */
  @SuppressWarnings("GuardedBy")
  List<CompletableFuture<?>> release() {
    List<CompletableFuture<?>> confirmations =
        lock.get(() -> {
          phase = Phase.CLOSED;
          return nodeRequests.releaseAll();
        });
    markDecided();
    return confirmations;
  }

  @Override
  @SuppressWarnings("GuardedBy")
  public void checkTimeouts() {
    updateState(() -> heldAtLastCheck = phase == Phase.HELD);
    if (heldAtLastCheck) {
      host.stopPeriodicChecks(this);
    }
  }

  /** Returns a number that changes whenever an inspection in flight becomes outdated. */
  @SuppressWarnings("GuardedBy")
  int getVersion() {
    return lock.get(nodeRequests::getVersion);
  }

  /** No majority of the nodes has replied to an inspection. */
  @SuppressWarnings("GuardedBy")
  void handleInspectionFailure(StoreUnavailableException outage) {
    updateState(() -> {
      if (phase == Phase.QUEUED && !request.queues()) {
        close(() -> listener.failed(outage));
      } else if (phase == Phase.CHECKING_CONFLICT) {
        backOff();
      }
    });
  }

  /**
   * Acts on the replies to an inspection.
   *
   * @param states the lock's state on each node, or null where the node did not reply
   * @param inspectedVersion the result of {@link #getVersion} before the inspection was sent
   * @param waitExpired whether the caller's wait has ended, so that it cannot wait for a slow node
   * @return true if the request has progressed since or is about to, and false if it is decided or
   *     other clients block it
   */
  @SuppressWarnings("GuardedBy")
  boolean handleInspection(
      List<@Nullable ShardLockState> states, int inspectedVersion, boolean waitExpired) {
    updateState(() -> {
      if (phase == Phase.QUEUED && waitExpired && states.get(queueNode) == null) {
        changeQueueNodeIfWorseThan(Health.HEALTHY);
      }
      if (nodeRequests.getVersion() != inspectedVersion) {
        return;
      }
      if (phase == Phase.QUEUED) {
        checkForStaleGrant(states);
      } else if (phase == Phase.CHECKING_CONFLICT) {
        backOff();
      }
    });
    return lock.get(() ->
        !decided
            && (nodeRequests.getVersion() != inspectedVersion
                || phase.compareTo(Phase.STORING_TOKEN) >= 0));
  }

  @SuppressWarnings("GuardedBy")
  boolean isHeldOn(int nodeIndex) {
    return lock.get(() -> nodeRequests.isHeldOn(nodeIndex));
  }

  @Override
  public void handleRevocation() {
    listener.revoked();
  }

  @Override
  @SuppressWarnings("GuardedBy")
  public void updateState(Runnable update) {
    lock.runAndDispatch(() -> {
      update.run();
      for (Phase previousPhase = null; previousPhase != phase; ) {
        previousPhase = phase;
        advancePhase();
      }
    });
  }

  @GuardedBy("lock")
  private void advancePhase() {
    switch (phase) {
      case QUEUED -> checkQueueNode();
      case ACQUIRING_MAJORITY, CHECKING_CONFLICT -> checkMajority();
      case BACKING_OFF -> {
        if (isPhaseDeadlineReached()) {
          enqueue();
        }
      }
      case STORING_TOKEN, HELD -> maintainMajority();
      case CLOSED -> {}
    }
  }

  @GuardedBy("lock")
  private void enqueue() {
    phase = Phase.QUEUED;
    phaseDeadlineNanos = Ticker.SYSTEM.nanoTime() + FIRST_INSPECTION_DELAY_NANOS;
    queueNode = nodeRequests.selectQueueNode();
    nodeRequests.submit(queueNode);
  }

  @GuardedBy("lock")
  private void requeue() {
    var _ = nodeRequests.release(queueNode);
    enqueue();
  }

  @GuardedBy("lock")
  private void checkQueueNode() {
    NodeRequest queued = nodeRequests.get(queueNode);
    if (queued.isHeld()) {
      requestMajority();
    } else if (!nodeRequests.canReachMajority()) {
      close(() -> listener.failed(nodes.newOutageException()));
    } else if (queued.isClosed() && !queued.wasRefused()) {
      requeue();
    } else if ((queued.wasRefused() && !hasInspected) || isPhaseDeadlineReached()) {
      hasInspected = true;
      inspectAllNodes();
    } else {
      changeQueueNodeIfWorseThan(Health.SLOW);
    }
  }

  @GuardedBy("lock")
  private void checkForStaleGrant(List<@Nullable ShardLockState> states) {
    switch (staleGrantDetector.classify(states, queueNode, nodeRequests, nodes.getMajority())) {
      case HELD -> {
        if (nodeRequests.get(queueNode).wasRefused()) {
          close(listener::refused);
        }
      }
      case FREE -> requeue();
      case STALE -> {
        nodeRequests.exclude(queueNode);
        requeue();
      }
      case RETRY -> nodeRequests.incrementVersion();
    }
  }

  @GuardedBy("lock")
  private void changeQueueNodeIfWorseThan(Health threshold) {
    Health health = nodes.getHealth(queueNode);
    if (health.isWorseThan(threshold)
        && health.isWorseThan(nodes.getHealth(nodeRequests.selectQueueNode()))) {
      requeue();
    }
  }

  @GuardedBy("lock")
  private void requestMajority() {
    phase = Phase.ACQUIRING_MAJORITY;
    majorityRequestedAtNanos = Ticker.SYSTEM.nanoTime();
    phaseDeadlineNanos = majorityRequestedAtNanos + addJitter(backoff.peekDelayNanos());
    for (int nodeIndex = 0; nodeIndex < nodes.size(); nodeIndex++) {
      if (nodeIndex != queueNode && nodeRequests.isUsable(nodeIndex)) {
        nodeRequests.submit(nodeIndex);
      }
    }
  }

  @GuardedBy("lock")
  private void checkMajority() {
    StoreUnavailableException duplicateServer = nodes.findDuplicateServer();
    if (duplicateServer != null) {
      if (request.queues()) {
        backOff();
      } else {
        close(() -> listener.failed(duplicateServer));
      }
      return;
    }
    int heldCount = nodeRequests.count(NodeRequest::isHeld);
    int pendingCount = nodeRequests.countPendingOnHealthyNodes();
    if (heldCount >= nodes.getMajority()) {
      // If every node grants, the median token is already on a majority, which saves a round trip.
      boolean waitsForAllNodes =
          pendingCount > 0
              && heldCount + pendingCount == nodes.size()
              && Ticker.SYSTEM.nanoTime() - majorityRequestedAtNanos < ALL_NODES_TIMEOUT_NANOS;
      if (!waitsForAllNodes) {
        chooseToken();
      }
    } else if (request.queues()) {
      if (isPhaseDeadlineReached()) {
        phase = Phase.CHECKING_CONFLICT;
        inspectAllNodes();
      }
    } else if (pendingCount == 0 && nodeRequests.count(NodeRequest::wasRefused) > 0) {
      close(listener::refused);
    } else if (!nodeRequests.canReachMajority()) {
      close(() -> listener.failed(nodes.newOutageException()));
    }
  }

  @GuardedBy("lock")
  private void chooseToken() {
    List<Validity> grants = new ArrayList<>(nodes.size());
    long[] sortedTokens = nodeRequests.takeNewGrants(grants::add);
    if (sortedTokens.length < nodes.getMajority()) {
      // A grant has expired since checkMajority counted it.
      backOff();
      return;
    }
    phase = Phase.STORING_TOKEN;
    token = sortedTokens[nodes.getMajority() - 1];
    validity = new MajorityValidity(grants, nodes.getMajority());
  }

  @GuardedBy("lock")
  private void maintainMajority() {
    MajorityValidity majority = requireNonNull(validity);
    if (!majority.isValid()) {
      if (phase == Phase.HELD) {
        close(() -> listener.lost(Validity.NOT_RENEWED));
      } else {
        backOff();
      }
      return;
    }
    nodeRequests.resubmitMissing();
    var _ = nodeRequests.takeNewGrants(majority::add);
    long chosenToken = token;
    if (phase == Phase.HELD) {
      if (heldAtLastCheck) {
        // Listing and breaking a lock need the lease's token on every node.
        nodeRequests.updateToken(chosenToken, nodeToken -> nodeToken != chosenToken);
      }
    } else if (nodeRequests.count(nodeRequest -> nodeRequest.hasTokenAtLeast(chosenToken))
        >= nodes.getMajority()) {
      phase = Phase.HELD;
      notifyAfterUnlock(() -> listener.granted(chosenToken, majority));
    } else {
      nodeRequests.updateToken(chosenToken, nodeToken -> nodeToken < chosenToken);
    }
  }

  @GuardedBy("lock")
  private void inspectAllNodes() {
    lock.afterUnlock(() -> host.inspectAllNodes(this));
    phaseDeadlineNanos = Ticker.SYSTEM.nanoTime() + INSPECTION_INTERVAL_NANOS;
  }

  @GuardedBy("lock")
  private void backOff() {
    var _ = nodeRequests.releaseAll();
    nodeRequests.clearExclusions();
    phase = Phase.BACKING_OFF;
    long maxDelayNanos = addJitter(backoff.nextDelayNanos());
    phaseDeadlineNanos =
        Ticker.SYSTEM.nanoTime() + ThreadLocalRandom.current().nextLong(maxDelayNanos);
  }

  @GuardedBy("lock")
  private void close(Runnable notification) {
    var _ = nodeRequests.releaseAll();
    phase = Phase.CLOSED;
    notifyAfterUnlock(notification);
  }

  @GuardedBy("lock")
  private void notifyAfterUnlock(Runnable notification) {
    lock.afterUnlock(() -> {
      notification.run();
      markDecided();
    });
  }

  @GuardedBy("lock")
  private boolean isPhaseDeadlineReached() {
    return Ticker.SYSTEM.nanoTime() - phaseDeadlineNanos >= 0;
  }

  private void markDecided() {
    if (!decided) {
      decided = true;
      host.handleDecided(this);
    }
  }

  /** Returns from 1 to 2 times {@code baseNanos}, so that competing clients retry apart. */
  private static long addJitter(long baseNanos) {
    return baseNanos + ThreadLocalRandom.current().nextLong(baseNanos);
  }
}
