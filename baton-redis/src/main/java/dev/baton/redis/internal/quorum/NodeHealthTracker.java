package dev.baton.redis.internal.quorum;

import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.Ticker;
import dev.baton.redis.internal.config.Endpoint;
import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.store.RedisStore;
import dev.baton.redis.internal.store.Shard;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** The nodes of a quorum and their health, which is relative to the majority's latency. */
final class NodeHealthTracker {
  private static final long SLOW_MARGIN_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
  private static final long UNRESPONSIVE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  /** From best to worst. */
  enum Health {
    HEALTHY,
    SLOW,
    /** Down, unresponsive or in a long recovery. */
    UNAVAILABLE;

    boolean isWorseThan(Health other) {
      return compareTo(other) > 0;
    }
  }

  private final List<RedisStore> stores = new CopyOnWriteArrayList<>();
  private final RedisConfig config;
  private volatile Health[] health;

  NodeHealthTracker(RedisConfig config, ScheduledExecutorService timer) {
    this.config = config;
    // Flush all nodes after the events of one reply, so that the commands they cause share a batch.
    for (Endpoint endpoint : config.url().endpoints()) {
      stores.add(RedisStore.openFixed(endpoint, config, timer, this::flush));
    }
    this.health = measureHealth();
  }

  int size() {
    return stores.size();
  }

  int getMajority() {
    return stores.size() / 2 + 1;
  }

  List<RedisStore> getStores() {
    return stores;
  }

  Shard getShard(int nodeIndex) {
    return stores.get(nodeIndex).getOnlyShard();
  }

  Health getHealth(int nodeIndex) {
    return health[nodeIndex];
  }

  void refreshHealth() {
    health = measureHealth();
  }

  void flush() {
    for (int nodeIndex = 0; nodeIndex < stores.size(); nodeIndex++) {
      stores.get(nodeIndex).flush();
    }
  }

  /** Returns the lowest index among the healthiest nodes, so that all clients choose the same. */
  int selectQueueNode(IntPredicate isUsable) {
    Health[] snapshot = health;
    int bestIndex = -1;
    for (int nodeIndex = 0; nodeIndex < snapshot.length; nodeIndex++) {
      if (isUsable.test(nodeIndex)
          && (bestIndex < 0 || snapshot[bestIndex].isWorseThan(snapshot[nodeIndex]))) {
        bestIndex = nodeIndex;
      }
    }
    return bestIndex;
  }

  /**
   * Returns an outage if two addresses of the URL lead to one server, and otherwise null. An epoch
   * is random, so two nodes share one only if they are the same server.
   */
  @Nullable StoreUnavailableException findDuplicateServer() {
    for (int second = 1; second < size(); second++) {
      String epoch = getShard(second).getEpoch();
      for (int first = 0; first < second && !epoch.isEmpty(); first++) {
        if (epoch.equals(getShard(first).getEpoch())) {
          List<Endpoint> endpoints = config.url().endpoints();
          return new StoreUnavailableException(
              "The Redis URL lists one server twice, as %s and %s. A quorum needs independent servers."
                  .formatted(endpoints.get(first), endpoints.get(second)),
              config.store().heartbeat(),
              null);
        }
      }
    }
    return null;
  }

  StoreUnavailableException newOutageException() {
    StoreUnavailableException duplicateServer = findDuplicateServer();
    if (duplicateServer != null) {
      return duplicateServer;
    }
    long nowNanos = Ticker.SYSTEM.nanoTime();
    RedisStore slowest = stores.get(0);
    for (RedisStore store : stores) {
      if (getLatencyNanos(store.getOnlyShard(), nowNanos)
          > getLatencyNanos(slowest.getOnlyShard(), nowNanos)) {
        slowest = store;
      }
    }
    StoreUnavailableException nodeOutage = slowest.getOutage();
    Duration retryAfter =
        stores.stream()
            .map(store -> store.getOnlyShard().getOutage())
            .filter(Objects::nonNull)
            .map(StoreUnavailableException::retryAfter)
            .min(Duration::compareTo)
            .orElse(nodeOutage.retryAfter());
    return new StoreUnavailableException(
        "Fewer than %d of the quorum's %d nodes can grant locks. %s"
            .formatted(getMajority(), size(), nodeOutage.getMessage()),
        retryAfter,
        nodeOutage.getCause());
  }

  private Health[] measureHealth() {
    long nowNanos = Ticker.SYSTEM.nanoTime();
    long[] latencies = new long[size()];
    long[] roundTrips = new long[size()];
    for (int nodeIndex = 0; nodeIndex < size(); nodeIndex++) {
      latencies[nodeIndex] = getLatencyNanos(getShard(nodeIndex), nowNanos);
    }
    long majorityLatency = getMajorityPercentile(latencies);
    Health[] results = new Health[size()];
    for (int nodeIndex = 0; nodeIndex < size(); nodeIndex++) {
      boolean unavailable =
          latencies[nodeIndex] == Long.MAX_VALUE
              || (latencies[nodeIndex] > UNRESPONSIVE_NANOS
                  && latencies[nodeIndex] / 4 > majorityLatency);
      results[nodeIndex] = unavailable ? Health.UNAVAILABLE : Health.HEALTHY;
      roundTrips[nodeIndex] =
          unavailable
              ? Long.MAX_VALUE
              : getShard(nodeIndex).getLatencyTracker().getRoundTripNanos();
    }
    long majorityRoundTrip = getMajorityPercentile(roundTrips);
    for (int nodeIndex = 0; nodeIndex < size(); nodeIndex++) {
      if (results[nodeIndex] == Health.HEALTHY
          && (roundTrips[nodeIndex] - SLOW_MARGIN_NANOS) / 2 > majorityRoundTrip) {
        results[nodeIndex] = Health.SLOW;
      }
    }
    return results;
  }

  /** A short recovery counts as a reply, so that clients keep choosing the same queue node. */
  private static long getLatencyNanos(Shard shard, long nowNanos) {
    return shard.isUnavailable(nowNanos, UNRESPONSIVE_NANOS)
        ? Long.MAX_VALUE
        : Math.max(
            shard.getLatencyTracker().getPendingNanos(nowNanos),
            shard.getLatencyTracker().getRoundTripNanos());
  }

  /** Returns the lowest value that a majority of {@code values} do not exceed. */
  private long getMajorityPercentile(long[] values) {
    long[] sorted = values.clone();
    Arrays.sort(sorted);
    return sorted[getMajority() - 1];
  }
}
