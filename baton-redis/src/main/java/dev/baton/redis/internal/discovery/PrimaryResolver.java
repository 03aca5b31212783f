package dev.baton.redis.internal.discovery;

import static java.util.stream.Collectors.toSet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.Backoff;
import dev.baton.internal.support.DaemonThreads;
import dev.baton.internal.support.OutageReporter;
import dev.baton.internal.support.Ticker;
import dev.baton.redis.internal.config.Endpoint;
import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.config.RedisUrl;
import dev.baton.redis.internal.discovery.MajorityVote.Response;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Under Sentinel and Cluster, queries the topology once per heartbeat, and publishes for each shard
 * the primary that a majority reports. A replaced primary keeps replying, so its own claim to be
 * the primary proves nothing.
 */
public final class PrimaryResolver {
  private static final Logger log = LoggerFactory.getLogger(PrimaryResolver.class);
  private static final long MIN_ROUND_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  /** The shards that have no confirmed primary, and the reason. */
  private record Outage(List<Integer> shardIndexes, StoreUnavailableException cause) {}

  private final RedisConfig config;
  private final TopologyQuery query;
  private final List<String> shardKeys;
  private final PrimaryListener listener;
  private final ScheduledExecutorService timer;
  private final OutageReporter outageReporter = new OutageReporter(log);
  private final FailoverSubscriber failoverSubscriber;

  @GuardedBy("this")
  private final Map<Endpoint, TopologyPoller> pollers = new LinkedHashMap<>();

  @GuardedBy("this")
  private final Map<Integer, MajorityVote.Result> confirmationsByShard = new HashMap<>();

  /** The voters of the Sentinel group or Cluster that last confirmed every shard. */
  @GuardedBy("this")
  private Set<String> groupVoterIds = Set.of();

  @GuardedBy("this")
  private long roundStartNanos = Ticker.SYSTEM.nanoTime();

  @GuardedBy("this")
  private boolean roundScheduled;

  /** The delays between the additional rounds that follow a failover event. */
  @GuardedBy("this")
  private final Backoff failoverBackoff;

  @GuardedBy("this")
  private boolean isFollowingFailover;

  @GuardedBy("this")
  private boolean closed;

  public PrimaryResolver(
      RedisConfig config,
      TopologyQuery query,
      List<String> shardKeys,
      PrimaryListener listener,
      ScheduledExecutorService timer) {
    this.config = config;
    this.query = query;
    this.shardKeys = shardKeys;
    this.listener = listener;
    this.timer = timer;
    this.failoverSubscriber = new FailoverSubscriber(config, this::handleFailoverEvent);
    this.failoverBackoff =
        new Backoff(Duration.ofNanos(MIN_ROUND_INTERVAL_NANOS), config.store().heartbeat());
  }

  public void start() {
    startRound();
    DaemonThreads.scheduleRepeating(timer, config.store().heartbeat(), this::startRound);
    if (config.url().kind() == RedisUrl.Kind.SENTINEL) {
      failoverSubscriber.start();
    }
  }

  /** Queries every known Sentinel or node now. */
  private synchronized void startRound() {
    if (closed) {
      return;
    }
    roundStartNanos = Ticker.SYSTEM.nanoTime();
    roundScheduled = false;
    for (TopologyPoller poller : pollers.values()) {
      poller.startRound(roundStartNanos);
    }
    startMissingPollers(config.url().endpoints());
  }

  /**
   * Starts a round unless one began within the last quarter of a heartbeat. Call it while
   * heartbeats fail, so that a new primary is found before the session expires.
   */
  public synchronized void refreshEarly() {
    if (Ticker.SYSTEM.nanoTime() - roundStartNanos > config.store().heartbeat().toNanos() / 4) {
      startRound();
    }
  }

  /** Schedules a round that starts after this call, and at least 10 ms after the previous one. */
  public synchronized void scheduleRound() {
    if (closed || roundScheduled) {
      return;
    }
    roundScheduled = true;
    schedule(
        this::startRound, roundStartNanos + MIN_ROUND_INTERVAL_NANOS - Ticker.SYSTEM.nanoTime());
  }

  public synchronized void close() {
    closed = true;
    pollers.values().forEach(TopologyPoller::close);
    failoverSubscriber.close();
  }

  /** The other Sentinels learn of a failover moments later, so one round is not enough. */
  private synchronized void handleFailoverEvent() {
    failoverBackoff.reset();
    if (!isFollowingFailover) {
      followFailover();
    }
  }

  private synchronized void followFailover() {
    startRound();
    long delayNanos = failoverBackoff.nextDelayNanos();
    isFollowingFailover = delayNanos < config.store().heartbeat().toNanos();
    if (isFollowingFailover) {
      schedule(this::followFailover, delayNanos);
    }
  }

  private void schedule(Runnable task, long delayNanos) {
    try {
      var _ = timer.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
    } catch (RejectedExecutionException _) {
      // The client has closed.
    }
  }

  private void handlePollResult() {
    // Reported without the lock, because an outage runs the listeners of requests.
    if (countVotes()
        instanceof Outage(List<Integer> shardIndexes, StoreUnavailableException cause)) {
      shardIndexes.forEach(shardIndex -> listener.handleOutage(shardIndex, cause));
    }
  }

  private synchronized @Nullable Outage countVotes() {
    if (closed) {
      return null;
    }
    long cutoffNanos = Ticker.SYSTEM.nanoTime() - config.store().validityPeriod().toNanos();
    List<TopologyPoller> finishedPollers =
        pollers.values().stream().filter(poller -> poller.hasResultSince(cutoffNanos)).toList();
    List<Response> responses =
        preferCurrentGroup(
            finishedPollers.stream()
                .map(TopologyPoller::getLastResponse)
                .filter(Objects::nonNull)
                .filter(response -> response.queriedAtNanos() - cutoffNanos > 0)
                .toList());
    if (!responses.isEmpty()) {
      updatePollers(responses);
    }
    boolean allFinished = finishedPollers.containsAll(pollers.values());
    if (confirmationsByShard.isEmpty() && !allFinished) {
      // An address that leads to another group must be detected before the first grant.
      return null;
    }
    boolean mixedGroups = hasMixedGroups(responses);
    MajorityVote vote =
        new MajorityVote(mixedGroups ? List.of() : responses, query.getMinVoterCount());
    List<Integer> unroutableShards = publishPrimaries(vote, cutoffNanos);
    if (unroutableShards.isEmpty()) {
      outageReporter.clearOutage();
      if (!mixedGroups && !responses.isEmpty()) {
        groupVoterIds =
            responses.stream()
                .flatMap(response -> response.view().voters().keySet().stream())
                .collect(toSet());
      }
      return null;
    }
    if (!allFinished) {
      return null;
    }
    StoreUnavailableException cause =
        mixedGroups ? newMixedGroupsException() : newNoMajorityException();
    if (!confirmationsByShard.isEmpty()) {
      outageReporter.reportOutage("{}", String.valueOf(cause.getMessage()));
    }
    unroutableShards.forEach(listener::handlePrimaryUnknown);
    return new Outage(unroutableShards, cause);
  }

  private static boolean hasMixedGroups(List<Response> responses) {
    return responses.stream()
        .anyMatch(first ->
            responses.stream()
                .anyMatch(second -> first.view().isFromOtherGroupThan(second.view())));
  }

  /** Ignores an address that has left the current group, as long as that group responds. */
  @GuardedBy("this")
  private List<Response> preferCurrentGroup(List<Response> responses) {
    Set<String> voterIds = groupVoterIds;
    List<Response> groupResponses =
        responses.stream()
            .filter(response -> !Collections.disjoint(response.view().voters().keySet(), voterIds))
            .toList();
    return groupResponses.isEmpty() ? responses : groupResponses;
  }

  /** Returns the indexes of the shards that have no confirmation after {@code cutoffNanos}. */
  @GuardedBy("this")
  private List<Integer> publishPrimaries(MajorityVote vote, long cutoffNanos) {
    List<Integer> unroutableShards = new ArrayList<>();
    for (int shardIndex = 0; shardIndex < shardKeys.size(); shardIndex++) {
      MajorityVote.Result previous = confirmationsByShard.get(shardIndex);
      TopologyView.Primary currentPrimary =
          previous != null && previous.confirmedAtNanos() - cutoffNanos > 0
              ? previous.primary()
              : null;
      MajorityVote.Result result = vote.findPrimary(shardKeys.get(shardIndex), currentPrimary);
      if (result != null && supersedes(result, previous)) {
        confirmationsByShard.put(shardIndex, result);
        listener.handlePrimaryConfirmed(shardIndex, result.primary(), result.confirmedAtNanos());
      } else if (currentPrimary == null) {
        unroutableShards.add(shardIndex);
      }
    }
    return unroutableShards;
  }

  private static boolean supersedes(
      MajorityVote.Result result, MajorityVote.@Nullable Result previous) {
    return previous == null
        || result.confirmedAtNanos() - previous.confirmedAtNanos() > 0
        || (result.confirmedAtNanos() == previous.confirmedAtNanos()
            && !result.primary().id().equals(previous.primary().id()));
  }

  /** Polls the URL's endpoints and every voter that they do not reach, and stops other pollers. */
  @GuardedBy("this")
  private void updatePollers(List<Response> responses) {
    Set<Endpoint> requiredEndpoints = new HashSet<>(config.url().endpoints());
    Set<String> reachedIds = new HashSet<>();
    for (Endpoint endpoint : requiredEndpoints) {
      TopologyPoller poller = pollers.get(endpoint);
      Response response =
          poller == null || poller.getFailure() != null ? null : poller.getLastResponse();
      if (response != null) {
        reachedIds.add(response.view().reporterId());
      }
    }
    for (Response response : responses) {
      for (Map.Entry<String, Endpoint> voter : response.view().voters().entrySet()) {
        if (!reachedIds.contains(voter.getKey())) {
          requiredEndpoints.add(voter.getValue());
        }
      }
    }
    startMissingPollers(requiredEndpoints);
    for (Endpoint endpoint : List.copyOf(pollers.keySet())) {
      if (!requiredEndpoints.contains(endpoint)) {
        Objects.requireNonNull(pollers.remove(endpoint)).close();
      }
    }
  }

  @GuardedBy("this")
  private void startMissingPollers(Collection<Endpoint> endpoints) {
    for (Endpoint endpoint : endpoints) {
      if (!pollers.containsKey(endpoint)) {
        TopologyPoller poller = new TopologyPoller(config, endpoint, query, this::handlePollResult);
        pollers.put(endpoint, poller);
        poller.start(roundStartNanos);
      }
    }
  }

  @GuardedBy("this")
  private StoreUnavailableException newNoMajorityException() {
    StoreUnavailableException failure =
        pollers.values().stream()
            .map(TopologyPoller::getFailure)
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
    List<Endpoint> failedVoters =
        pollers.entrySet().stream()
            .filter(entry -> entry.getValue().getFailure() != null)
            .map(Map.Entry::getKey)
            .toList();
    return new StoreUnavailableException(
        "No majority of the %s reports a primary for the locks. %s"
            .formatted(
                query.getVoterLabel(),
                failure == null
                    ? "Check that they agree, and that no failover or setup is in progress."
                    : failure.getMessage() + " " + query.describeFailedVoters(failedVoters)),
        config.store().heartbeat(),
        failure == null ? null : failure.getCause());
  }

  private StoreUnavailableException newMixedGroupsException() {
    return new StoreUnavailableException(
        "The URL's addresses lead to two groups of %s that have no member in common. Check each address."
            .formatted(query.getVoterLabel()),
        config.store().heartbeat(),
        null);
  }
}
