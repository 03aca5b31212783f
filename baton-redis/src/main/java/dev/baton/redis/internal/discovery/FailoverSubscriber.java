package dev.baton.redis.internal.discovery;

import static java.util.Objects.requireNonNull;

import dev.baton.internal.support.DaemonThreads;
import dev.baton.redis.internal.config.Endpoint;
import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.connection.RedisError;
import dev.baton.redis.internal.connection.RespCommand;
import dev.baton.redis.internal.connection.RespConnection;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Receives the failover events of one Sentinel, so that all clients move to the new primary at the
 * same time. An event is only a hint to query the topology, and polling makes up for a lost one.
 */
final class FailoverSubscriber {
  private static final Duration RETRY_DELAY_WITHOUT_PERMISSION = Duration.ofSeconds(30);

  private final RedisConfig config;
  private final Runnable onFailover;
  private final Thread thread = DaemonThreads.newThread("redis-failovers", this::runLoop);
  private volatile boolean closed;
  private volatile @Nullable RespConnection connection;

  FailoverSubscriber(RedisConfig config, Runnable onFailover) {
    this.config = config;
    this.onFailover = onFailover;
  }

  void start() {
    thread.start();
  }

  void close() {
    closed = true;
    RespConnection openConnection = connection;
    if (openConnection != null) {
      openConnection.close();
    }
    LockSupport.unpark(thread);
  }

  private void runLoop() {
    List<Endpoint> sentinels = config.url().endpoints();
    for (int index = 0; !closed; index = (index + 1) % sentinels.size()) {
      Endpoint sentinel = sentinels.get(index);
      DaemonThreads.runCatching(
          () -> LockSupport.parkNanos(this, readUntilFailure(sentinel).toNanos()));
    }
  }

  /** Returns the delay before the next attempt. */
  private Duration readUntilFailure(Endpoint sentinel) {
    try (RespConnection openConnection =
        RespConnection.open(
            config, sentinel, config.url().sentinelCredentials(), config.store().replyTimeout())) {
      connection = openConnection;
      // The Sentinel that leads a failover publishes +switch-master only after all other steps.
      openConnection.call(
          new RespCommand(RespCommand.Name.SUBSCRIBE).add("+switch-master").add("+promoted-slave"));
      while (!closed) {
        readMessage(openConnection);
      }
    } catch (IOException | RedisError e) {
      // The pollers report failures of a Sentinel.
      if (e instanceof RedisError.ErrorReply reply && reply.getCode().equals("NOPERM")) {
        return closed ? Duration.ZERO : RETRY_DELAY_WITHOUT_PERMISSION;
      }
    }
    return closed ? Duration.ZERO : config.store().heartbeat();
  }

  private void readMessage(RespConnection openConnection) throws IOException, RedisError {
    if (!openConnection.awaitReply(config.store().lease())) {
      // Only a missing reply shows that an idle connection is broken.
      openConnection.write(new RespCommand(RespCommand.Name.PING));
      openConnection.flush();
    }
    List<?> message = (List<?>) requireNonNull(openConnection.read());
    if (RespConnection.decodeText(message.getFirst()).equals("message")
        && RespConnection.decodeText(message.getLast()).contains(config.url().primaryName())) {
      onFailover.run();
    }
  }
}
