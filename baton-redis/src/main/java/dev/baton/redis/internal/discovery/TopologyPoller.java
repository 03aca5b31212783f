package dev.baton.redis.internal.discovery;

import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.DaemonThreads;
import dev.baton.internal.support.OutageReporter;
import dev.baton.redis.internal.config.Endpoint;
import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.connection.RedisError;
import dev.baton.redis.internal.connection.RedisErrorTranslator;
import dev.baton.redis.internal.connection.RespConnection;
import java.io.IOException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Queries one Sentinel or Cluster node on a dedicated thread, so that a timeout delays no other
 * node.
 */
final class TopologyPoller {
  private static final Logger log = LoggerFactory.getLogger(TopologyPoller.class);

  private final RedisConfig config;
  private final Endpoint address;
  private final TopologyQuery query;
  private final Runnable onResult;
  private final OutageReporter outageReporter = new OutageReporter(log);
  private final Thread thread = DaemonThreads.newThread("redis-topology", this::runLoop);
  private volatile long roundStartNanos;
  private volatile boolean closed;
  private volatile @Nullable RespConnection connection;
  private volatile MajorityVote.@Nullable Response response;
  private volatile @Nullable StoreUnavailableException failure;

  TopologyPoller(RedisConfig config, Endpoint address, TopologyQuery query, Runnable onResult) {
    this.config = config;
    this.address = address;
    this.query = query;
    this.onResult = onResult;
  }

  void start(long firstRoundStartNanos) {
    roundStartNanos = firstRoundStartNanos;
    thread.start();
  }

  /** A round is identified by its start time. */
  void startRound(long newRoundStartNanos) {
    roundStartNanos = newRoundStartNanos;
    LockSupport.unpark(thread);
  }

  /** Returns the last response, however old it is. */
  MajorityVote.@Nullable Response getLastResponse() {
    return response;
  }

  /** Returns the failure of the last query, or null if it succeeded. */
  @Nullable StoreUnavailableException getFailure() {
    return failure;
  }

  boolean hasResultSince(long timeNanos) {
    MajorityVote.Response lastResponse = response;
    return failure != null
        || (lastResponse != null && lastResponse.queriedAtNanos() - timeNanos > 0);
  }

  void close() {
    closed = true;
    disconnect();
    LockSupport.unpark(thread);
  }

  private void runLoop() {
    while (!closed) {
      long polledRoundNanos = roundStartNanos;
      DaemonThreads.runCatching(() -> pollOnce(polledRoundNanos));
      while (roundStartNanos == polledRoundNanos && !closed) {
        LockSupport.park(this);
      }
    }
    disconnect();
  }

  private void pollOnce(long queriedAtNanos) {
    boolean reused = connection != null;
    try {
      RespConnection openConnection = connection;
      if (openConnection == null) {
        openConnection =
            RespConnection.open(
                config, address, query.getCredentials(), config.store().replyTimeout());
        connection = openConnection;
      }
      response = new MajorityVote.Response(query.execute(openConnection, address), queriedAtNanos);
      failure = null;
      outageReporter.clearOutage();
    } catch (IOException | RedisError | RuntimeException | Error e) {
      disconnect();
      if (reused && !closed && e instanceof IOException) {
        pollOnce(roundStartNanos);
        return;
      }
      StoreUnavailableException outage = new RedisErrorTranslator(config, address).translate(e);
      if (!closed) {
        outageReporter.reportOutage(
            "One of the {} cannot vote. {}",
            query.getVoterLabel(),
            String.valueOf(outage.getMessage()));
      }
      failure = outage;
    }
    onResult.run();
  }

  private void disconnect() {
    RespConnection openConnection = connection;
    connection = null;
    if (openConnection != null) {
      openConnection.close();
    }
  }
}
