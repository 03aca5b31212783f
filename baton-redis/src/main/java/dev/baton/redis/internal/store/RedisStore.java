package dev.baton.redis.internal.store;

import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.DaemonThreads;
import dev.baton.internal.support.Durations;
import dev.baton.internal.support.Futures;
import dev.baton.internal.support.Ticker;
import dev.baton.internal.support.Uninterruptibles;
import dev.baton.redis.internal.config.Endpoint;
import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.connection.RedisError;
import dev.baton.redis.internal.connection.RedisErrorTranslator;
import dev.baton.redis.internal.discovery.PrimaryListener;
import dev.baton.redis.internal.discovery.PrimaryResolver;
import dev.baton.redis.internal.discovery.TopologyQuery;
import dev.baton.redis.internal.discovery.TopologyView;
import dev.baton.redis.internal.script.LockScript;
import dev.baton.redis.internal.script.ShardKeys;
import dev.baton.redis.internal.transport.Pipeline;
import dev.baton.spi.LockStore;
import dev.baton.spi.Request;
import dev.baton.spi.RequestHandle;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.SessionEnvironment;
import dev.baton.spi.session.SessionIdGenerator;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The store for one server, a Sentinel group or a Cluster. It maps each name to a shard. */
public final class RedisStore implements LockStore {
  private final RedisConfig config;
  private final List<Shard> shards;
  private final Router router;
  private final Runnable afterEvents;
  private volatile @Nullable PrimaryResolver resolver;

  private RedisStore(RedisConfig config, ScheduledExecutorService timer, Runnable afterEvents) {
    this.config = config;
    this.afterEvents = afterEvents;
    SessionIdGenerator sessionIds = new SessionIdGenerator();
    SessionEnvironment environment = SessionEnvironment.of(Ticker.SYSTEM::nanoTime, sessionIds);
    Shard.Host host = new Host();
    this.shards =
        ShardKeys.of(config).stream()
            .map(key -> new Shard(config, key, environment, host))
            .toList();
    this.router = new Router(config, sessionIds.getClientId(), shards);
    Duration shortestTimeout =
        Durations.min(config.store().heartbeat(), config.store().replyTimeout());
    DaemonThreads.scheduleRepeating(timer, shortestTimeout.dividedBy(10), this::runHousekeeping);
  }

  /**
   * Opens a store on the server that {@code endpoint} leads to.
   *
   * @param afterEvents runs after each group of listener calls
   */
  public static RedisStore openFixed(
      Endpoint endpoint, RedisConfig config, ScheduledExecutorService timer, Runnable afterEvents) {
    RedisStore store = new RedisStore(config, timer, afterEvents);
    store.router.setRoute(
        store.getOnlyShard(), endpoint, OptionalLong.empty(), /* confirmsAddress= */ true);
    return store;
  }

  /** Opens a store on the primaries that {@code query} finds, and confirms at each heartbeat. */
  public static RedisStore openDiscovered(
      TopologyQuery query, RedisConfig config, ScheduledExecutorService timer) {
    RedisStore store = new RedisStore(config, timer, () -> {});
    PrimaryResolver resolver =
        new PrimaryResolver(config, query, ShardKeys.of(config), store.new Host(), timer);
    store.resolver = resolver;
    resolver.start();
    return store;
  }

  /** Returns the shard of a store from {@link #openFixed}. */
  public Shard getOnlyShard() {
    return shards.getFirst();
  }

  @Override
  public void awaitReady() throws InterruptedException {
    for (Shard shard : shards) {
      Futures.awaitOrThrowOutage(shard.getReadyFuture());
    }
  }

  @Override
  public RequestHandle request(Request request, Request.Listener listener) {
    Shard shard = getShard(request.name());
    long requestId = shard.submitRequest(request, listener);
    return () -> shard.release(requestId);
  }

  @Override
  public <T> CompletableFuture<T> execute(StoreQuery<T> query) {
    return switch (query) {
      case StoreQuery.ListLocks list -> query.castFuture(listLocks(list));
      case StoreQuery.Inspect inspect -> getShard(inspect.name()).submitQuery(query);
      case StoreQuery.Revoke revoke -> getShard(revoke.name()).submitQuery(query);
      case StoreQuery.ReadRecord read -> getShard(read.name()).submitQuery(query);
      case StoreQuery.WriteRecord write -> getShard(write.name()).submitQuery(query);
    };
  }

  @Override
  public CompletableFuture<Boolean> checkAvailability() {
    return callAllShards(shard -> shard.inspect("")).thenApply(_ -> true);
  }

  @Override
  public void flush() {
    for (int index = 0; index < shards.size(); index++) {
      Pipeline pipeline = shards.get(index).getPipeline();
      if (pipeline != null && shards.get(index).mayHaveUnsent()) {
        pipeline.flush();
      }
    }
  }

  @Override
  public void flushBeforeWaiting(String name, Future<?> outcome) {
    Shard shard = getShard(name);
    Pipeline pipeline = shard.getPipeline();
    if (pipeline != null) {
      pipeline.getSubscriber().readOnCallerIf(() -> pipeline.flushOnCaller(shard), outcome);
    }
  }

  @Override
  public StoreUnavailableException getOutage() {
    return shards.stream()
        .map(Shard::getOutage)
        .filter(Objects::nonNull)
        .findFirst()
        .orElseGet(() -> RedisErrorTranslator.newTimeoutException(config, findSlowestServer()));
  }

  @Override
  public void close() {
    Uninterruptibles.awaitCompletion(beginShutdown(), config.store().storeTimeout());
    disconnect();
  }

  /** The first half of {@link #close}. Completes when Redis has all releases, or is unavailable. */
  public CompletableFuture<?> beginShutdown() {
    CompletableFuture<?> shutdown = callAllShards(Shard::beginShutdown);
    flush();
    return shutdown;
  }

  /** The second half of {@link #close}. */
  public void disconnect() {
    if (resolver != null) {
      resolver.close();
    }
    router.close();
    shards.forEach(Shard::close);
  }

  /** The cursor is {@code <shard index> <HSCAN cursor>}. */
  private CompletableFuture<Page> listLocks(StoreQuery.ListLocks query) {
    String cursor = query.cursor().isEmpty() ? "0 " + LockScript.INITIAL_CURSOR : query.cursor();
    String[] cursorFields = cursor.split(" ", 2);
    int shardIndex = Integer.parseInt(cursorFields[0]);
    return shards
        .get(shardIndex)
        .submitQuery(new StoreQuery.ListLocks(query.prefix(), cursorFields[1]))
        .thenApply(page -> {
          int nextIndex = shardIndex + (page.next().equals(LockScript.INITIAL_CURSOR) ? 1 : 0);
          String nextCursor = nextIndex == shards.size() ? "" : nextIndex + " " + page.next();
          return new Page(page.locks(), nextCursor);
        });
  }

  private CompletableFuture<?> callAllShards(Function<Shard, CompletableFuture<?>> call) {
    return CompletableFuture.allOf(shards.stream().map(call).toArray(CompletableFuture<?>[]::new));
  }

  private Shard getShard(String name) {
    return shards.get(ShardKeys.indexOf(name, shards.size()));
  }

  private Endpoint findSlowestServer() {
    long nowNanos = Ticker.SYSTEM.nanoTime();
    Pipeline slowest =
        shards.stream()
            .max(
                Comparator.comparingLong(
                    shard -> shard.getLatencyTracker().getPendingNanos(nowNanos)))
            .orElseThrow()
            .getPipeline();
    return slowest == null ? config.url().endpoints().getFirst() : slowest.getEndpoint();
  }

  private void runHousekeeping() {
    for (Shard shard : shards) {
      if (shard.checkExpiry()) {
        router.signalPipelines();
      }
      if (resolver != null && (shard.getOutage() != null || shard.hasMissedHeartbeat())) {
        resolver.refreshEarly();
      }
    }
    router.runHousekeeping();
  }

  private final class Host implements Shard.Host, PrimaryListener {
    @Override
    public void handlePrimaryConfirmed(
        int shardIndex, TopologyView.Primary primary, long confirmedAtNanos) {
      router.setRoute(
          shards.get(shardIndex),
          primary.address(),
          OptionalLong.of(confirmedAtNanos),
          primary.isOnlyVoter());
    }

    @Override
    public void handlePrimaryUnknown(int shardIndex) {
      shards.get(shardIndex).setRoute(null);
    }

    @Override
    public void handleOutage(int shardIndex, StoreUnavailableException cause) {
      shards.get(shardIndex).handleOutage(cause);
    }

    @Override
    public void handleRedirect(
        Shard shard, Batch batch, Route route, RedisError.Redirect redirect) {
      router.handleRedirect(shard, batch, route, redirect);
    }

    @Override
    public void handleEventsDispatched() {
      afterEvents.run();
    }

    @Override
    public void confirmPrimaries() {
      if (resolver != null) {
        resolver.scheduleRound();
      }
      router.requestAddressConfirmations();
    }
  }
}
