package dev.baton.redis.internal.transport;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.internal.support.DaemonThreads;
import dev.baton.internal.support.OutageReporter;
import dev.baton.internal.support.SharedConfirmation;
import dev.baton.internal.support.Ticker;
import dev.baton.redis.internal.config.Endpoint;
import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.connection.RedisError;
import dev.baton.redis.internal.connection.RedisErrorTranslator;
import dev.baton.redis.internal.connection.RespCommand;
import dev.baton.redis.internal.connection.RespConnection;
import dev.baton.redis.internal.script.AddressScript;
import dev.baton.redis.internal.script.AddressScript.ProbeResult;
import dev.baton.redis.internal.script.AddressScript.Ticket;
import java.io.IOException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Confirms that an address still leads to the server of one {@link PipelineConnection}. See {@link
 * SharedConfirmation}. Its readings are sent in the same write as the heartbeats, so they cost the
 * server no system call or TLS record.
 */
final class AddressConfirmer {
  private static final Logger log = LoggerFactory.getLogger(AddressConfirmer.class);

  private final RedisConfig config;
  private final Endpoint endpoint;
  private final AddressScript script;
  private final Consumer<Duration> heartbeatScheduler;
  private final OutageReporter outageReporter = new OutageReporter(log);

  @GuardedBy("this")
  private final SharedConfirmation confirmation;

  @GuardedBy("this")
  private boolean isInUse;

  @GuardedBy("this")
  private boolean isProbing;

  @GuardedBy("this")
  private @Nullable ProbeResult probeResult;

  /**
   * Call it before opening the connection, which is the first confirmation.
   *
   * @param heartbeatScheduler schedules a heartbeat within a delay. It runs without a lock
   */
  AddressConfirmer(RedisConfig config, Endpoint endpoint, Consumer<Duration> heartbeatScheduler) {
    this.config = config;
    this.endpoint = endpoint;
    this.script = new AddressScript(config, endpoint);
    this.heartbeatScheduler = heartbeatScheduler;
    this.confirmation =
        new SharedConfirmation(
            config.store().heartbeat(), config.store().validityPeriod(), Ticker.SYSTEM.nanoTime());
  }

  synchronized long getConfirmedAtNanos() {
    return confirmation.getConfirmedAtNanos();
  }

  void requestConfirmation() {
    Duration delay;
    synchronized (this) {
      if (!isInUse) {
        return;
      }
      delay = confirmation.requestConfirmation();
    }
    heartbeatScheduler.accept(delay);
  }

  /** Returns the call that precedes the heartbeats of one write. */
  synchronized RespCommand encodeRead() {
    boolean withSource = !isInUse;
    isInUse = true;
    ProbeResult result = probeResult;
    probeResult = null;
    boolean takesTicket = !isProbing && result == null;
    return script.encodeRead(
        result, takesTicket ? confirmation.getTicketInterval() : null, withSource);
  }

  /** Throws if the connection must be replaced. The heartbeats' replies must then be ignored. */
  void handleReply(List<?> reply, long sentAtNanos) throws IOException {
    Duration delay = observe(AddressScript.decodeRead(reply), sentAtNanos);
    if (delay.compareTo(config.store().heartbeat()) < 0) {
      heartbeatScheduler.accept(delay);
    }
  }

  private synchronized Duration observe(AddressScript.@Nullable Reply reply, long sentAtNanos)
      throws IOException {
    confirmation.observe(reply == null ? null : reply.reading(), sentAtNanos);
    long nowNanos = Ticker.SYSTEM.nanoTime();
    String reconnectReason = confirmation.findReconnectReason(nowNanos);
    if (reconnectReason != null) {
      throw new IOException(reconnectReason);
    }
    Ticket ticket = reply == null ? null : reply.ticket();
    if (ticket != null && !isProbing) {
      DaemonThreads.newThread("redis-probe", () -> runProbe(ticket)).start();
      isProbing = true;
    }
    return confirmation.getReadingDelay(nowNanos);
  }

  private void runProbe(Ticket ticket) {
    ProbeResult result = null;
    try (RespConnection connection =
        RespConnection.open(
            config, endpoint, config.url().credentials(), config.store().replyTimeout())) {
      connection.call(script.encodeConfirm(ticket));
      result = new ProbeResult(ticket, /* wasClosed= */ false);
      outageReporter.clearOutage();
    } catch (IOException | RedisError | RuntimeException e) {
      if (ticket.rejectionCount() >= 0 && mayBeRejection(e)) {
        result = new ProbeResult(ticket, /* wasClosed= */ true);
      }
      outageReporter.reportOutage(
          SharedConfirmation.PROBE_FAILURE_FORMAT,
          String.valueOf(new RedisErrorTranslator(config, endpoint).translate(e).getMessage()));
    } finally {
      synchronized (this) {
        isProbing = false;
        probeResult = result;
      }
    }
    if (result != null) {
      heartbeatScheduler.accept(Duration.ZERO);
    }
  }

  /** At {@code maxclients}, Redis accepts a connection and closes it. Its error can get lost. */
  private static boolean mayBeRejection(Exception failure) {
    return switch (failure) {
      case RedisError.ErrorReply reply -> reply.getText().contains("max number of clients");
      case ConnectException _, NoRouteToHostException _ -> false;
      case SocketTimeoutException _, UnknownHostException _ -> false;
      default -> failure instanceof IOException;
    };
  }
}
