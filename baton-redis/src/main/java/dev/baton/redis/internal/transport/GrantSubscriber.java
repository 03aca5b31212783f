package dev.baton.redis.internal.transport;

import static java.util.Objects.requireNonNull;

import dev.baton.internal.support.DaemonThreads;
import dev.baton.internal.support.OutageReporter;
import dev.baton.internal.support.Ticker;
import dev.baton.redis.internal.config.Endpoint;
import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.connection.RedisError;
import dev.baton.redis.internal.connection.RespCommand;
import dev.baton.redis.internal.connection.RespConnection;
import dev.baton.redis.internal.script.ShardMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Receives this client's messages from the shards of one server. While it is not subscribed, the
 * shards poll instead. Any node of a Cluster would forward the messages, but up to 40 ms late,
 * because the nodes use Nagle's algorithm between each other.
 *
 * <p>Its thread reads the socket, except shortly after a grant while no request waits. Under
 * contention, that leaves the socket free for a caller that has just been queued, which then reads
 * its own grant without a thread switch.
 */
public final class GrantSubscriber {
  private static final Logger log = LoggerFactory.getLogger(GrantSubscriber.class);
  private static final Duration RETRY_DELAY_WITHOUT_PERMISSION = Duration.ofSeconds(30);

  /**
   * A blocked read ignores the caller's interrupt and timeout, so this class's thread takes over
   * then.
   */
  private static final Duration CALLER_READ_TIMEOUT = Duration.ofMillis(5);

  /** How long after a grant the socket is left to callers. A notification may wait this long. */
  private static final Duration CALLER_PRIORITY_PERIOD = Duration.ofMillis(20);

  private final RedisConfig config;
  private final String clientId;
  private final List<? extends GrantSink> sinks;
  private final Endpoint endpoint;
  private final Predicate<GrantSink> isRoutedHere;
  private final Runnable onHeartbeatScheduled;
  private volatile boolean closed;
  private final Thread thread = DaemonThreads.newThread("redis-grants", this::runLoop);

  /** Held by the one thread that reads the socket. It is only ever taken with tryLock. */
  private final ReentrantLock readLock = new ReentrantLock();

  private volatile @Nullable RespConnection subscribedConnection;
  private volatile long nextPingAtNanos;
  private volatile List<? extends GrantSink> subscribedSinks = List.of();
  private volatile Map<String, GrantSink> sinksByChannel = Map.of();
  private volatile boolean hasNewSinks;
  private volatile boolean isServerAvailable;
  private volatile long callerPriorityEndNanos = Ticker.SYSTEM.nanoTime();
  private final OutageReporter permissionReporter = new OutageReporter(log);

  GrantSubscriber(
      RedisConfig config,
      Endpoint endpoint,
      String clientId,
      List<? extends GrantSink> sinks,
      Predicate<GrantSink> isRoutedHere,
      Runnable onHeartbeatScheduled) {
    this.config = config;
    this.clientId = clientId;
    this.sinks = sinks;
    this.endpoint = endpoint;
    this.isRoutedHere = isRoutedHere;
    this.onHeartbeatScheduled = onHeartbeatScheduled;
  }

  void start() {
    thread.start();
  }

  /** Call it after routing {@code sink} to this server. */
  void addSink(GrantSink sink) {
    if (!subscribedSinks.contains(sink)) {
      hasNewSinks = true;
      resubscribe();
    }
  }

  /** Replaces the subscribed connection, if there is one. */
  void reconnect() {
    if (subscribedConnection != null) {
      hasNewSinks = true;
      resubscribe();
    }
  }

  public boolean isSubscribedTo(GrantSink sink) {
    return subscribedConnection != null && subscribedSinks.contains(sink);
  }

  /** Ends the delay after a failed connection, because the server has replied on another one. */
  public void handleServerAvailable() {
    if (subscribedConnection == null) {
      isServerAvailable = true;
      LockSupport.unpark(thread);
    }
  }

  /** Wakes the reader thread, because a request has been queued. */
  public void startReading() {
    if (!readLock.isLocked()) {
      LockSupport.unpark(thread);
    }
  }

  /**
   * Runs {@code send}. If that returns true and {@code result} is still pending, reads grant
   * messages on this thread for up to {@link #CALLER_READ_TIMEOUT}.
   */
  public void readOnCallerIf(BooleanSupplier send, Future<?> result) {
    RespConnection connection = subscribedConnection;
    if (connection == null || !readLock.tryLock()) {
      var _ = send.getAsBoolean();
      return;
    }
    try {
      if (send.getAsBoolean()
          && !result.isDone()
          && hasWaiters()
          && !Thread.currentThread().isInterrupted()
          && connection.awaitReply(CALLER_READ_TIMEOUT)) {
        readMessages(connection);
      }
    } catch (IOException | RedisError | RuntimeException _) {
      resubscribe();
    } finally {
      readLock.unlock();
    }
    if (hasWaiters()) {
      startReading();
    }
  }

  void close() {
    closed = true;
    resubscribe();
  }

  private void resubscribe() {
    nextPingAtNanos = Ticker.SYSTEM.nanoTime();
    RespConnection connection = subscribedConnection;
    if (connection != null) {
      connection.close();
    }
    LockSupport.unpark(thread);
  }

  private void runLoop() {
    Runnable iteration = this::subscribeThenDelay;
    while (!closed) {
      DaemonThreads.runCatching(iteration);
    }
  }

  private void subscribeThenDelay() {
    hasNewSinks = false;
    isServerAvailable = false;
    subscribedSinks = sinks.stream().filter(isRoutedHere).toList();
    Duration delay =
        subscribedSinks.isEmpty() ? config.store().heartbeat() : subscribeUntilFailure();
    boolean isPermitted = !delay.equals(RETRY_DELAY_WITHOUT_PERMISSION);
    long retryAtNanos = Ticker.SYSTEM.nanoTime() + delay.toNanos();
    while (!closed
        && !hasNewSinks
        && !(isServerAvailable && isPermitted)
        && retryAtNanos - Ticker.SYSTEM.nanoTime() > 0) {
      LockSupport.parkNanos(this, retryAtNanos - Ticker.SYSTEM.nanoTime());
    }
  }

  /** Returns the delay before the next attempt. */
  private Duration subscribeUntilFailure() {
    try (RespConnection connection =
        RespConnection.open(
            config, endpoint, config.url().credentials(), config.store().replyTimeout())) {
      if (!subscribe(connection)) {
        return RETRY_DELAY_WITHOUT_PERMISSION;
      }
      readUntilClosed(connection);
    } catch (IOException | RedisError _) {
      // The pipeline reports failures of the server.
    }
    return config.store().heartbeat().dividedBy(2);
  }

  private boolean subscribe(RespConnection connection) throws IOException, RedisError {
    RespCommand command = new RespCommand(RespCommand.Name.SUBSCRIBE);
    Map<String, GrantSink> channels = new HashMap<>();
    for (GrantSink sink : subscribedSinks) {
      ShardMessage.getChannels(sink.getKey(), clientId).forEach(name -> channels.put(name, sink));
    }
    channels.keySet().forEach(command::add);
    sinksByChannel = channels;
    try {
      // One command subscribes to all channels or none, so the first confirmation is enough.
      connection.call(command);
      return true;
    } catch (RedisError.ErrorReply reply) {
      if (!reply.getCode().equals("NOPERM")) {
        throw reply;
      }
      permissionReporter.reportOutage(
          "Redis at {} does not let this user subscribe, so waiters poll and recovery is slower. Allow it with: ACL SETUSER <user> &{}:* +subscribe +publish +ping",
          endpoint,
          config.store().namespace());
      return false;
    }
  }

  private void readUntilClosed(RespConnection connection) throws IOException, RedisError {
    Duration heartbeat = config.store().heartbeat();
    nextPingAtNanos = Ticker.SYSTEM.nanoTime() + heartbeat.toNanos();
    setSubscribedConnection(connection);
    try {
      while (!closed && !hasNewSinks) {
        long nowNanos = Ticker.SYSTEM.nanoTime();
        long nanosUntilPing = nextPingAtNanos - nowNanos;
        boolean yieldsToCallers = callerPriorityEndNanos - nowNanos > 0 && !hasWaiters();
        if (yieldsToCallers || !readLock.tryLock()) {
          LockSupport.parkNanos(this, CALLER_PRIORITY_PERIOD.toNanos());
          continue;
        }
        try {
          if (nanosUntilPing <= 0 || !connection.awaitReply(heartbeat)) {
            // Only a missing reply shows that an idle connection is broken.
            connection.write(new RespCommand(RespCommand.Name.PING));
            connection.flush();
          }
          readMessages(connection);
        } finally {
          readLock.unlock();
        }
      }
    } finally {
      setSubscribedConnection(null);
    }
  }

  private void readMessages(RespConnection connection) throws IOException, RedisError {
    do {
      List<?> message = (List<?>) requireNonNull(connection.read());
      if (RespConnection.decodeText(message.get(0)).equals("message")) {
        GrantSink sink = sinksByChannel.get(RespConnection.decodeText(message.get(1)));
        if (sink != null && isRoutedHere.test(sink)) {
          ShardMessage.parse(RespConnection.decodeText(message.get(2)))
              .ifPresent(parsed -> dispatchMessage(sink, parsed));
        }
      }
    } while (connection.hasBufferedInput());
    nextPingAtNanos = Ticker.SYSTEM.nanoTime() + config.store().heartbeat().toNanos();
  }

  private void dispatchMessage(GrantSink sink, ShardMessage message) {
    sink.handleMessage(message);
    if (message instanceof ShardMessage.Grant) {
      callerPriorityEndNanos = Ticker.SYSTEM.nanoTime() + CALLER_PRIORITY_PERIOD.toNanos();
    } else {
      onHeartbeatScheduled.run();
    }
  }

  private void setSubscribedConnection(@Nullable RespConnection connection) {
    subscribedConnection = connection;
    subscribedSinks.forEach(GrantSink::handleSubscriptionChange);
    onHeartbeatScheduled.run();
  }

  private boolean hasWaiters() {
    for (GrantSink sink : subscribedSinks) {
      if (sink.hasWaiters()) {
        return true;
      }
    }
    return false;
  }
}
