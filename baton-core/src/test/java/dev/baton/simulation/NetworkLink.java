package dev.baton.simulation;

import dev.baton.spi.session.Batch;
import java.util.function.Consumer;

/**
 * The network between one client and the store. A connection delivers in order, as TCP does, so
 * after one lost message it loses all later ones. Messages of different connections, repeated
 * requests and grant messages arrive in any order.
 */
final class NetworkLink {
  /** One direction of a connection. */
  private final class Channel {
    long lastArrivalNanos;
    boolean dropsMessages;

    void send(long blockedUntilNanos, Runnable onArrival) {
      if (!dropsMessages) {
        long sentAtNanos = Math.max(loop.getNowNanos(), blockedUntilNanos);
        lastArrivalNanos = Math.max(lastArrivalNanos, sentAtNanos + nextLatencyNanos());
        loop.scheduleAt(lastArrivalNanos, onArrival);
      }
    }
  }

  /** A connection stays with its server, also after a failover. */
  final class Connection {
    final SimulatedStore server;
    private final Channel requests = new Channel();
    private final Channel responses = new Channel();
    private final Runnable onReset;

    private Connection(SimulatedStore server, Runnable onReset) {
      this.server = server;
      this.onReset = onReset;
    }

    /** {@code onResponse} runs when the response reaches the client's host, if it ever does. */
    void send(Batch batch, long leaseStartNanos, Consumer<SimulatedStore.Response> onResponse) {
      requests.send(
          requestsBlockedUntilNanos,
          () -> {
            SimulatedStore.Response response = execute(batch, leaseStartNanos);
            simulation.faults.onBatchExecuted(NetworkLink.this, batch, response.result());
            responses.send(responsesBlockedUntilNanos, () -> onResponse.accept(response));
          });
      if (simulation.faults.shouldRepeatMessage()) {
        loop.schedule(
            simulation.faults.nextMessageDelayNanos(), () -> execute(batch, leaseStartNanos));
      }
    }

    private SimulatedStore.Response execute(Batch batch, long leaseStartNanos) {
      SimulatedStore.Response response = server.execute(batch, leaseStartNanos);
      loop.log(() -> "store executes " + batch + " on " + server + " -> " + response);
      return response;
    }
  }

  final SimulatedProcess process;
  private final Simulation simulation;
  private final EventLoop loop;
  private Connection connection;
  private long requestsBlockedUntilNanos;
  private long responsesBlockedUntilNanos;
  private long refusesUntilNanos;
  private long discoveryBlockedUntilNanos;

  NetworkLink(Simulation simulation, SimulatedProcess process) {
    this.simulation = simulation;
    this.loop = simulation.loop;
    this.process = process;
  }

  /** Opens a connection, which becomes the target of faults. */
  Connection connect(SimulatedStore server, Runnable onReset) {
    connection = new Connection(server, onReset);
    if (loop.getNowNanos() < refusesUntilNanos) {
      resetConnection();
    }
    return connection;
  }

  /** Asks which server is the primary, as a majority of Sentinels or a new connection does. */
  void queryPrimary(Consumer<SimulatedStore> onResponse) {
    long sentAtNanos =
        Math.max(
            loop.getNowNanos(), Math.max(requestsBlockedUntilNanos, discoveryBlockedUntilNanos));
    loop.scheduleAt(
        sentAtNanos + nextLatencyNanos(),
        () -> {
          SimulatedStore primary = simulation.primary;
          loop.scheduleAt(
              Math.max(loop.getNowNanos(), responsesBlockedUntilNanos) + nextLatencyNanos(),
              () -> onResponse.accept(primary));
        });
  }

  /** The client still reaches its server, but learns of no failover. */
  void blockDiscoveryUntil(long endNanos) {
    discoveryBlockedUntilNanos = Math.max(discoveryBlockedUntilNanos, endNanos);
  }

  /** Delivers a grant message zero, one or two times. */
  void publish(Runnable onArrival) {
    FaultInjector faults = simulation.faults;
    if (faults.shouldRepeatMessage()) {
      loop.schedule(faults.nextMessageDelayNanos(), onArrival);
    }
    if (!faults.shouldDropGrantMessage()) {
      long delayNanos = faults.shouldDelayGrantMessage() ? faults.nextMessageDelayNanos() : 0;
      if (delayNanos > 0) {
        faults.onGrantMessageDelayed(this);
      }
      long sentAtNanos = Math.max(loop.getNowNanos() + delayNanos, responsesBlockedUntilNanos);
      loop.scheduleAt(sentAtNanos + nextLatencyNanos(), onArrival);
    }
  }

  /** The client detects the reset. Messages that are already in transit still arrive. */
  void resetConnection() {
    if (connection != null) {
      dropMessages(true, true);
      loop.schedule(nextLatencyNanos(), connection.onReset);
    }
  }

  void refuseConnectionsUntil(long endNanos) {
    refusesUntilNanos = Math.max(refusesUntilNanos, endNanos);
    resetConnection();
  }

  /** Loses the current connection's later messages. The client detects it only by a timeout. */
  void dropMessages(boolean dropRequests, boolean dropResponses) {
    if (connection != null) {
      connection.requests.dropsMessages |= dropRequests;
      connection.responses.dropsMessages |= dropResponses;
    }
  }

  /** Delays the later requests of the current connection only, so that newer ones overtake them. */
  void stallConnectionUntil(long endNanos) {
    if (connection != null) {
      Channel requests = connection.requests;
      requests.lastArrivalNanos = Math.max(requests.lastArrivalNanos, endNanos);
    }
  }

  void blockRequestsUntil(long endNanos) {
    requestsBlockedUntilNanos = Math.max(requestsBlockedUntilNanos, endNanos);
  }

  void blockResponsesUntil(long endNanos) {
    responsesBlockedUntilNanos = Math.max(responsesBlockedUntilNanos, endNanos);
  }

  private long nextLatencyNanos() {
    long maxNanos = simulation.scenario.maxLatencyNanos();
    return simulation.random.nextLong(maxNanos / 10, maxNanos);
  }
}
