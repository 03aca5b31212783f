package dev.baton.redis.internal.store;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.internal.support.Ticker;
import dev.baton.redis.internal.config.Endpoint;
import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.connection.RedisError;
import dev.baton.redis.internal.transport.Pipeline;
import dev.baton.spi.session.Batch;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;

/** Routes each shard to a server, and keeps one pipeline open to each server in use. */
final class Router {
  private final RedisConfig config;
  private final List<Shard> shards;
  private final String clientId;
  private final Object lock = new Object();

  /** Modified under the lock, and read without it. */
  private final Map<Endpoint, Pipeline> pipelines = new ConcurrentHashMap<>();

  @GuardedBy("lock")
  private final Map<Pipeline, Long> lastUsedAtNanos = new HashMap<>();

  @GuardedBy("lock")
  private boolean closed;

  Router(RedisConfig config, String clientId, List<Shard> shards) {
    this.config = config;
    this.shards = shards;
    this.clientId = clientId;
  }

  /** See {@link Route} for the last two parameters. */
  void setRoute(
      Shard shard, Endpoint endpoint, OptionalLong confirmedAtNanos, boolean confirmsAddress) {
    synchronized (lock) {
      if (!closed) {
        Pipeline pipeline = getOrOpenPipeline(endpoint);
        shard.setRoute(
            new Route(pipeline, confirmedAtNanos, confirmsAddress, /* requiresAsking= */ false));
        pipeline.registerShard(shard);
      }
    }
  }

  /**
   * Follows an {@code ASK} from the confirmed primary, until the next confirmation routes the shard
   * to that primary again. After any other redirect, the shard waits for a majority to report its
   * primary, because one node's view may be obsolete.
   */
  void handleRedirect(Shard shard, Batch batch, Route route, RedisError.Redirect redirect) {
    if (!redirect.isAsk() || route.requiresAsking()) {
      shard.handleWrongServer(batch);
      return;
    }
    synchronized (lock) {
      if (!closed) {
        Pipeline pipeline = getOrOpenPipeline(redirect.getTarget());
        shard.followAsk(
            batch,
            new Route(
                pipeline,
                route.confirmedAtNanos(),
                /* confirmsAddress= */ false,
                /* requiresAsking= */ true));
        pipeline.registerShard(shard);
      }
    }
  }

  void requestAddressConfirmations() {
    pipelines.values().forEach(Pipeline::requestAddressConfirmation);
  }

  void signalPipelines() {
    pipelines.values().forEach(Pipeline::signalWork);
  }

  /** Drops timed-out connections, and closes pipelines that were unused for two heartbeats. */
  void runHousekeeping() {
    pipelines.values().forEach(Pipeline::checkReplyTimeout);
    long nowNanos = Ticker.SYSTEM.nanoTime();
    long maxIdleNanos = 2 * config.store().heartbeat().toNanos();
    synchronized (lock) {
      for (Pipeline pipeline : List.copyOf(pipelines.values())) {
        if (shards.stream().anyMatch(shard -> shard.isRoutedTo(pipeline))) {
          lastUsedAtNanos.put(pipeline, nowNanos);
        } else if (nowNanos - lastUsedAtNanos.computeIfAbsent(pipeline, _ -> nowNanos)
            > maxIdleNanos) {
          pipelines.remove(pipeline.getEndpoint());
          lastUsedAtNanos.remove(pipeline);
          pipeline.close();
        }
      }
    }
  }

  void close() {
    synchronized (lock) {
      closed = true;
      pipelines.values().forEach(Pipeline::close);
    }
  }

  @GuardedBy("lock")
  private Pipeline getOrOpenPipeline(Endpoint endpoint) {
    Pipeline pipeline = pipelines.get(endpoint);
    if (pipeline == null) {
      pipeline = new Pipeline(config, endpoint, clientId, shards, shards);
      pipelines.put(endpoint, pipeline);
      pipeline.start();
    }
    return pipeline;
  }
}
