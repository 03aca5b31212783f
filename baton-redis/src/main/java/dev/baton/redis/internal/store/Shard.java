package dev.baton.redis.internal.store;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.DeferringLock;
import dev.baton.internal.support.Ticker;
import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.connection.RedisError;
import dev.baton.redis.internal.connection.RespCommand;
import dev.baton.redis.internal.script.BatchLimits;
import dev.baton.redis.internal.script.LockScript;
import dev.baton.redis.internal.script.ScriptReply;
import dev.baton.redis.internal.script.ScriptReplyDecoder;
import dev.baton.redis.internal.script.ShardLockState;
import dev.baton.redis.internal.script.ShardMessage;
import dev.baton.redis.internal.transport.BatchSource;
import dev.baton.redis.internal.transport.GrantSink;
import dev.baton.redis.internal.transport.GrantSubscriber;
import dev.baton.redis.internal.transport.LatencyTracker;
import dev.baton.redis.internal.transport.Pipeline;
import dev.baton.redis.internal.transport.ScriptCall;
import dev.baton.spi.Request;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.BatchResult;
import dev.baton.spi.session.SessionEnvironment;
import dev.baton.spi.session.SessionProtocol;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Drives the {@link SessionProtocol} of one Redis hash. It does no I/O: a {@link Pipeline} sends
 * its batches, and a {@link GrantSubscriber} delivers its grants and notifications.
 *
 * <p>If the primary can be replaced, a lease counts from its last confirmation, and a timeout
 * completes only after a new one.
 *
 * <p>The {@code submit} methods, {@link #release}, {@link #inspect} and {@link #updateToken} run no
 * listeners, so the engine may call them under its locks.
 */
// Error Prone does not know that DeferringLock holds the lock while it runs a lambda.
@SuppressWarnings("GuardedBy")
public final class Shard implements BatchSource, GrantSink {
  /** The heartbeat interval while requests wait and grant messages cannot arrive. */
  private static final Duration UNSUBSCRIBED_POLL_INTERVAL = Duration.ofMillis(20);

  /** Every member reacts to a removal, so the delay grows with their number to limit the load. */
  private static final Duration REMOVAL_DELAY_PER_MEMBER = Duration.ofMillis(1);

  /** The callbacks from a shard to its store, which run without the shard's lock. */
  interface Host {
    void confirmPrimaries();

    void handleRedirect(Shard shard, Batch batch, Route route, RedisError.Redirect redirect);

    /** Listeners have run, and may have submitted more operations. */
    void handleEventsDispatched();
  }

  private final StoreSettings settings;
  private final String key;
  private final Host host;
  private final LockScript script;
  private final long heartbeatIntervalNanos;
  private final DeferringLock lock = new DeferringLock();

  // The thread-safe methods of these three are also called without the lock.

  @GuardedBy("lock")
  private final SessionProtocol protocol;

  @GuardedBy("lock")
  private final RouteState routeState;

  @GuardedBy("lock")
  private final LatencyTracker latencyTracker = new LatencyTracker();

  @GuardedBy("lock")
  private final GrantSequenceTracker grantSequence = new GrantSequenceTracker();

  @GuardedBy("lock")
  private final ScriptReplyDecoder decoder;

  /** No batch is sent before this time, because Redis would refuse it. */
  @GuardedBy("lock")
  private long pausedUntilNanos = Ticker.SYSTEM.nanoTime();

  /** Until this time, sessions of the format {@code baton/1} can be valid. */
  private volatile long migrationEndNanos = Ticker.SYSTEM.nanoTime();

  /** The time of the last join, unless an outage has preceded or followed it. */
  private volatile OptionalLong recoveryStartNanos = OptionalLong.empty();

  Shard(RedisConfig config, String key, SessionEnvironment environment, Host host) {
    this.settings = config.store();
    this.key = key;
    this.host = host;
    this.script = new LockScript(config, key);
    this.decoder = new ScriptReplyDecoder(settings.lease());
    this.heartbeatIntervalNanos = settings.heartbeat().toNanos();
    this.routeState = new RouteState(settings.validityPeriod());
    this.protocol =
        new SessionProtocol(
            settings, config.grace(), environment, this::getServerName, lock::afterUnlock);
  }

  /** See {@link SessionProtocol#submitRequest}. */
  public long submitRequest(Request request, Request.Listener listener) {
    return lock.get(() -> protocol.submitRequest(request, listener));
  }

  /** See {@link SessionProtocol#release}. */
  public CompletableFuture<?> release(long requestId) {
    return lock.get(() -> protocol.release(requestId));
  }

  /** See {@link SessionProtocol#updateToken}. */
  public void updateToken(long requestId, long firstToken, Runnable onStored) {
    lock.run(() -> protocol.updateToken(requestId, firstToken, onStored));
  }

  /** Like {@link StoreQuery.Inspect}, but also reports the session's position in the queue. */
  public CompletableFuture<ShardLockState> inspect(String name) {
    return lock.get(() -> {
      protocol.resendWaiters(name);
      return protocol.submitExtension(new ShardLockState.Query(name));
    });
  }

  <T> CompletableFuture<T> submitQuery(StoreQuery<T> query) {
    return lock.get(() -> protocol.submitQuery(query));
  }

  /** See {@link SessionProtocol#getReadyFuture}. */
  public CompletableFuture<Boolean> getReadyFuture() {
    return protocol.getReadyFuture();
  }

  /** See {@link SessionProtocol#getOutage}. */
  public @Nullable StoreUnavailableException getOutage() {
    return protocol.getOutage();
  }

  /**
   * Returns whether the shard has an outage, other than a recovery or an admission that began at
   * most {@code toleranceNanos} ago.
   */
  public boolean isUnavailable(long nowNanos, long toleranceNanos) {
    OptionalLong startNanos = recoveryStartNanos;
    return getOutage() != null
        && (startNanos.isEmpty() || nowNanos - startNanos.getAsLong() > toleranceNanos);
  }

  /** See {@link SessionProtocol#getEpoch}. */
  public String getEpoch() {
    return protocol.getEpoch();
  }

  public LatencyTracker getLatencyTracker() {
    return latencyTracker;
  }

  boolean mayHaveUnsent() {
    return protocol.mayHaveUnsent();
  }

  @Nullable Pipeline getPipeline() {
    return routeState.getPipeline();
  }

  /**
   * Sets the route, and schedules a heartbeat now: only an acknowledged heartbeat extends the
   * session deadline to {@code confirmedAtNanos + lease - margin}. Runs no listeners.
   */
  void setRoute(@Nullable Route route) {
    lock.run(() -> {
      if (routeState.setRoute(route)) {
        grantSequence.reset();
        protocol.requeueInFlight();
      }
      protocol.scheduleHeartbeatNow();
    });
  }

  /** Follows an {@code ASK} reply to {@code batch}, unless the batch has been requeued since. */
  void followAsk(Batch batch, Route route) {
    lock.run(() -> {
      if (protocol.acceptsResult(batch)) {
        setRoute(route);
      }
    });
  }

  /** Handles a redirect that cannot be followed: requeues the batch and waits for a new route. */
  void handleWrongServer(Batch batch) {
    updateState(() -> {
      if (protocol.handleResult(batch, new BatchResult.Retry())) {
        invalidateRoute();
      }
    });
  }

  /**
   * Detects expiry while all I/O threads are blocked, and returns whether it did. Also runs any
   * event that an error has deferred.
   */
  boolean checkExpiry() {
    boolean expired = lock.get(protocol::checkExpiry);
    updateState(() -> {});
    return expired;
  }

  /** Returns whether the lease was last renewed more than two heartbeat intervals ago. */
  boolean hasMissedHeartbeat() {
    long thresholdNanos = settings.validityPeriod().toNanos() - 2 * heartbeatIntervalNanos;
    return lock.get(protocol::getNanosUntilExpiry).orElse(Long.MAX_VALUE) < thresholdNanos;
  }

  /** See {@link SessionProtocol#beginShutdown}. */
  CompletableFuture<?> beginShutdown() {
    CompletableFuture<?> shutdown = lock.get(protocol::beginShutdown);
    updateState(() -> {});
    return shutdown;
  }

  void close() {
    updateState(protocol::close);
  }

  @Override
  public boolean isRoutedTo(Pipeline pipeline) {
    return pipeline.equals(getPipeline());
  }

  @Override
  public boolean isStartupComplete() {
    return getReadyFuture().isDone();
  }

  @Override
  public long getNanosUntilNextBatch(Pipeline pipeline, long nowNanos) {
    if (!isRoutedTo(pipeline)) {
      return heartbeatIntervalNanos;
    }
    return lock.get(() ->
        routeState.findUsableRoute(pipeline, nowNanos) == null
            ? heartbeatIntervalNanos
            : Math.max(protocol.getNanosUntilNextBatch(), pausedUntilNanos - nowNanos));
  }

  /** The timeout decreases as the session deadline approaches, which allows more attempts. */
  @Override
  public Duration getConnectTimeout(Pipeline pipeline) {
    OptionalLong nanosUntilExpiry = lock.get(protocol::getNanosUntilExpiry);
    return nanosUntilExpiry.isEmpty() || !isRoutedTo(pipeline)
        ? settings.replyTimeout()
        : Duration.ofNanos(Math.max(nanosUntilExpiry.getAsLong() / 3, heartbeatIntervalNanos / 4));
  }

  @Override
  public @Nullable ScriptCall pollBatch(Pipeline pipeline, boolean onCaller) {
    return isRoutedTo(pipeline)
        ? lock.<@Nullable ScriptCall>get(() -> startCall(pipeline, onCaller))
        : null;
  }

  @Override
  public void scheduleHeartbeatWithin(Pipeline pipeline, Duration maxDelay) {
    if (isRoutedTo(pipeline)) {
      lock.run(() -> protocol.scheduleHeartbeatWithin(maxDelay));
    }
  }

  @Override
  public void handleDisconnect(Pipeline pipeline) {
    lock.run(() -> {
      if (isRoutedTo(pipeline)) {
        protocol.handleConnectionLoss();
        grantSequence.reset();
        latencyTracker.recordRequest(Ticker.SYSTEM.nanoTime());
      }
    });
  }

  @Override
  public void handleOutage(StoreUnavailableException cause) {
    updateState(() -> {
      recoveryStartNanos = OptionalLong.empty();
      protocol.handleOutage(cause);
    });
  }

  @Override
  public String getKey() {
    return key;
  }

  @Override
  public boolean hasWaiters() {
    return protocol.hasWaiters();
  }

  @Override
  public void handleMessage(ShardMessage message) {
    updateState(() -> {
      switch (message) {
        case ShardMessage.Grant grant -> {
          if (protocol.handleGrant(
              grant.epoch(), grant.sessionId(), grant.requestId(), grant.firstToken())) {
            grantSequence.recordMessage(grant.sequenceNumber());
          }
        }
        case ShardMessage.Notification.HEARTBEAT -> protocol.scheduleHeartbeatNow();
        case ShardMessage.Notification.REMOVAL ->
            protocol.scheduleHeartbeatWithin(
                REMOVAL_DELAY_PER_MEMBER.multipliedBy(decoder.getMemberCount()));
      }
    });
  }

  @Override
  public void handleSubscriptionChange() {
    lock.run(protocol::scheduleHeartbeatNow);
  }

  @GuardedBy("lock")
  private @Nullable ScriptCall startCall(Pipeline pipeline, boolean onCaller) {
    long nowNanos = Ticker.SYSTEM.nanoTime();
    Route route = routeState.findUsableRoute(pipeline, nowNanos);
    Batch batch =
        route == null || pausedUntilNanos - nowNanos > 0
            ? null
            : protocol.pollBatch(BatchLimits.newLimit(onCaller, protocol.isReclaiming()));
    if (route == null || batch == null) {
      return null;
    }
    if (batch.kind() != Batch.Kind.WORK && route.confirmedAtNanos().isPresent()) {
      // Each confirmation of the primary schedules a heartbeat, so the timer is only a fallback.
      protocol.skipHeartbeat();
    }
    latencyTracker.recordRequest(batch.createdAtNanos());
    return new Call(route, batch);
  }

  @GuardedBy("lock")
  private void handleReply(Batch batch, Route route, List<?> values, long leaseStartNanos) {
    if (!protocol.acceptsResult(batch)) {
      return;
    }
    ScriptReply reply = decoder.decode(values, batch, route.getLeaseStartNanos(leaseStartNanos));
    if (batch.kind() == Batch.Kind.JOIN && getOutage() == null) {
      recoveryStartNanos = OptionalLong.of(batch.createdAtNanos());
    }
    protocol.handleResult(batch, reply.result());
    latencyTracker.recordReply(batch.createdAtNanos(), protocol.hasInFlight());
    if (protocol.pollConfirmationRequest()) {
      lock.afterUnlock(host::confirmPrimaries);
    }
    switch (reply) {
      case ScriptReply.Renewed renewed when protocol.isJoined() ->
          handleRenewal(batch, route, renewed);
      case ScriptReply.Migrating(Duration remaining) -> {
        recordMigration(remaining);
        pausedUntilNanos =
            Ticker.SYSTEM.nanoTime() + Math.min(remaining.toNanos(), heartbeatIntervalNanos);
      }
      default -> {}
    }
    if (protocol.hasWaiters() && !protocol.isRecovering()) {
      GrantSubscriber subscriber = route.pipeline().getSubscriber();
      lock.afterUnlock(subscriber::startReading);
      if (!subscriber.isSubscribedTo(this)) {
        protocol.scheduleHeartbeatWithin(UNSUBSCRIBED_POLL_INTERVAL);
      }
    }
  }

  /** Handles the parts of a reply that only Redis has: grant messages and maintenance. */
  @GuardedBy("lock")
  private void handleRenewal(Batch batch, Route route, ScriptReply.Renewed renewed) {
    recordMigration(renewed.migrationRemaining());
    if (renewed.result() instanceof BatchResult.Joined joined
        && joined.previousBatchNumber() == 0) {
      grantSequence.restart(renewed);
    } else if (grantSequence.recordRenewal(renewed)) {
      protocol.resendWaiters();
    }
    if (batch.kind() == Batch.Kind.JOIN) {
      lock.afterUnlock(route.pipeline().getSubscriber()::handleServerAvailable);
    }
    if (renewed.maintenanceDelay().isZero() || protocol.hasWaiters()) {
      protocol.scheduleHeartbeatWithin(renewed.maintenanceDelay());
    }
  }

  @GuardedBy("lock")
  private void recordMigration(Duration remaining) {
    if (remaining.isPositive()) {
      migrationEndNanos = Ticker.SYSTEM.nanoTime() + remaining.toNanos();
    }
  }

  @GuardedBy("lock")
  private void invalidateRoute() {
    routeState.invalidate(Ticker.SYSTEM.nanoTime());
    lock.afterUnlock(host::confirmPrimaries);
  }

  private String getServerName() {
    Pipeline pipeline = getPipeline();
    return pipeline == null ? "Redis" : "Redis at " + pipeline.getEndpoint();
  }

  /** Runs {@code update} under the lock, and then the events that it has created. */
  private void updateState(Runnable update) {
    if (lock.runAndDispatch(update)) {
      host.handleEventsDispatched();
    }
  }

  private final class Call implements ScriptCall {
    private final Route route;
    private final Batch batch;

    Call(Route route, Batch batch) {
      this.route = route;
      this.batch = batch;
    }

    @Override
    public RespCommand encode(boolean withSource) {
      long migrationRemainingNanos = Math.max(0, migrationEndNanos - batch.createdAtNanos());
      return script.encode(batch, withSource, Duration.ofNanos(migrationRemainingNanos));
    }

    @Override
    public boolean requiresAsking() {
      return route.requiresAsking();
    }

    @Override
    public long getCreatedAtNanos() {
      return batch.createdAtNanos();
    }

    @Override
    public int getCommandCount() {
      return batch.commands().size();
    }

    @Override
    public boolean needsAddressConfirmation() {
      return batch.kind() != Batch.Kind.WORK && route.confirmsAddress();
    }

    @Override
    public void handleReply(List<?> reply, long leaseStartNanos) {
      updateState(() -> Shard.this.handleReply(batch, route, reply, leaseStartNanos));
    }

    @Override
    public void handleRedirect(RedisError.Redirect redirect) {
      host.handleRedirect(Shard.this, batch, route, redirect);
    }
  }
}
