package dev.baton.simulation;

import static dev.baton.simulation.Scenario.HEARTBEAT_NANOS;
import static dev.baton.simulation.Scenario.LEASE_NANOS;
import static dev.baton.simulation.Scenario.STORE_TIMEOUT_NANOS;
import static java.util.Objects.requireNonNullElse;

import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.Backoff;
import dev.baton.spi.LockStore;
import dev.baton.spi.Request;
import dev.baton.spi.RequestHandle;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.BatchLimit;
import dev.baton.spi.session.BatchResult;
import dev.baton.spi.session.SessionEnvironment;
import dev.baton.spi.session.SessionProtocol;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/**
 * Connects the real engine to the real {@link SessionProtocol}, and carries its batches over a
 * {@link NetworkLink}. Like the Redis driver, it pipelines batches, reconnects after a reply
 * timeout, and detects lost grant messages by their numbers. It also passes late responses of old
 * connections to the protocol, as the blocking driver can.
 */
@SuppressWarnings("BadInstanceof") // A pattern binds the result of a lookup that can be null.
final class SimulatedDriver implements LockStore {
  private static final long TIMEOUT_CHECK_INTERVAL_NANOS = HEARTBEAT_NANOS / 2;

  private final Simulation simulation;
  private final SimulatedProcess process;
  private final NetworkLink link;
  private final StoreSettings settings;
  private final SessionProtocol protocol;
  private final Queue<Runnable> events = new ArrayDeque<>();
  private final Queue<Runnable> receivedResponses = new ArrayDeque<>();
  private final Queue<Batch> batchesInFlight = new ArrayDeque<>();
  private final Backoff reconnectBackoff =
      new Backoff(Duration.ofMillis(10), Duration.ofNanos(HEARTBEAT_NANOS / 4));

  /** When the latest query that named each server as the primary started. */
  private final Map<SimulatedStore, Long> confirmedAtNanos = new LinkedHashMap<>();

  private SimulatedStore server;
  private boolean confirming;
  private String admittedSessionId;

  /** Null between a failure and the next connect. */
  private NetworkLink.Connection connection;

  private int connectionNumber;
  private int consecutiveFailureCount;
  private int sessionCount;
  private long lastGrantMessageNumber;
  private boolean sendScheduled;
  private boolean wakeUpScheduled;
  private long wakeUpAtNanos;

  SimulatedDriver(Simulation simulation, NetworkLink link, StoreSettings settings) {
    this.simulation = simulation;
    this.process = link.process;
    this.link = link;
    this.settings = settings;
    this.protocol =
        new SessionProtocol(
            settings,
            Duration.ofNanos(LEASE_NANOS),
            new SessionEnvironment(
                process.clock::nanoTime,
                process::getWallClockMillis,
                () -> simulation.random.nextLong(0, Integer.MAX_VALUE),
                () -> process.name + ":" + ++sessionCount,
                warning -> simulation.loop.log(() -> process.name + " logs: " + warning)),
            () -> "The simulated store",
            this::deferEvent);
    this.server = simulation.primary;
    process.execute(this::connect);
    if (simulation.scenario.hasFailovers()) {
      process.execute(this::confirmPeriodically);
    }
    process.execute(this::checkTimeouts);
  }

  @Override
  public void awaitReady() {
    throw new UnsupportedOperationException("Simulated clients connect in the background");
  }

  @Override
  public RequestHandle request(Request request, Request.Listener listener) {
    long requestId = protocol.submitRequest(request, listener);
    return () -> protocol.release(requestId);
  }

  @Override
  public <T> CompletableFuture<T> execute(StoreQuery<T> query) {
    return protocol.submitQuery(query);
  }

  @Override
  public void flush() {
    if (!sendScheduled) {
      sendScheduled = true;
      process.execute(() -> {
        sendScheduled = false;
        sendBatches();
      });
    }
  }

  /** Runs the simulation until {@code outcome} is done, so that the engine never parks. */
  @Override
  public void flushBeforeWaiting(String name, Future<?> outcome) {
    flush();
    process.await(outcome, STORE_TIMEOUT_NANOS);
  }

  @Override
  public StoreUnavailableException getOutage() {
    return requireNonNullElse(protocol.getOutage(), newOutage());
  }

  @Override
  public void close() {
    flushBeforeWaiting("", protocol.beginShutdown());
    protocol.close();
  }

  /** Returns whether the session has been able to acquire locks, and has not expired. */
  boolean mayHoldLocks() {
    if (protocol.isJoined() && !protocol.isRecovering()) {
      admittedSessionId = getSessionId();
    }
    return getSessionId().equals(admittedSessionId) && protocol.getNanosUntilExpiry().orElse(0) > 0;
  }

  boolean mayAcquireFrom(SimulatedStore candidate) {
    return candidate == server
        && !protocol.isRecovering()
        && server.hasEpoch(protocol.getEpoch())
        && mayHoldLocks();
  }

  boolean isRecovering() {
    return protocol.isRecovering();
  }

  String getSessionId() {
    return protocol.getSessionId();
  }

  void receiveGrantMessage(SimulatedStore.GrantMessage message) {
    link.publish(() ->
        process.execute(() -> {
          boolean accepted =
              protocol.handleGrant(
                  message.epoch(), message.sessionId(), message.requestId(), message.firstToken());
          simulation.loop.log(() -> process.name + " receives " + message + ": " + accepted);
          if (accepted && message.number() == lastGrantMessageNumber + 1) {
            lastGrantMessageNumber++;
          }
        }));
  }

  /** Returns to a former primary, as after a topology response that arrives out of order. */
  void routeToFormerPrimary() {
    confirmedAtNanos.keySet().stream()
        .filter(other -> other != server && isConfirmed(other))
        .findFirst()
        .ifPresent(this::routeTo);
  }

  private void confirmPeriodically() {
    if (!protocol.isClosed()) {
      confirmPrimary();
      process.schedule(HEARTBEAT_NANOS, this::confirmPeriodically);
    }
  }

  private void confirmPrimary() {
    if (confirming) {
      return;
    }
    confirming = true;
    long startNanos = process.clock.nanoTime();
    link.queryPrimary(primary ->
        process.execute(() -> {
          confirming = false;
          confirmedAtNanos.put(primary, startNanos);
          routeTo(primary);
          protocol.scheduleHeartbeatNow();
          sendBatches();
        }));
  }

  private boolean isConfirmed(SimulatedStore candidate) {
    return !simulation.scenario.hasFailovers()
        || (confirmedAtNanos.get(candidate) instanceof Long atNanos
            && process.clock.nanoTime() - atNanos < LEASE_NANOS * 8 / 10);
  }

  private void routeTo(SimulatedStore next) {
    if (next != server) {
      simulation.loop.log(() -> process.name + " moves to " + next);
      server = next;
      if (connection != null) {
        handleConnectionLoss(connectionNumber);
      }
    }
  }

  /** Events keep their order, but other tasks can run between them. */
  private void deferEvent(Runnable event) {
    events.add(event);
    process.execute(() -> events.remove().run());
  }

  private void connect() {
    int number = connectionNumber;
    connection = link.connect(server, () -> process.execute(() -> handleConnectionLoss(number)));
    sendBatches();
  }

  private void sendBatches() {
    if (connection == null || protocol.isClosed() || !isConfirmed(server)) {
      return;
    }
    while (batchesInFlight.size() < simulation.scenario.maxBatchesInFlight()) {
      Batch batch = protocol.pollBatch(BatchLimit.of(simulation.scenario.maxBatchSize()));
      if (batch == null) {
        scheduleWakeUp(protocol.getNanosUntilNextBatch());
        return;
      }
      if (batch.kind() != Batch.Kind.WORK && simulation.scenario.hasFailovers()) {
        protocol.skipHeartbeat();
      }
      int number = connectionNumber;
      batchesInFlight.add(batch);
      connection.send(
          batch,
          confirmedAtNanos.getOrDefault(server, batch.createdAtNanos()),
          response -> {
            receivedResponses.add(() -> handleResponse(number, batch, response));
            process.execute(() -> receivedResponses.remove().run());
          });
    }
  }

  private void scheduleWakeUp(long delayNanos) {
    long dueAtNanos = process.clock.nanoTime() + delayNanos;
    if (wakeUpScheduled && dueAtNanos - wakeUpAtNanos >= 0) {
      return;
    }
    wakeUpScheduled = true;
    wakeUpAtNanos = dueAtNanos;
    process.schedule(
        delayNanos,
        () -> {
          wakeUpScheduled &= wakeUpAtNanos != dueAtNanos;
          sendBatches();
        });
  }

  private void handleResponse(int number, Batch batch, SimulatedStore.Response response) {
    if (number == connectionNumber) {
      batchesInFlight.remove();
      consecutiveFailureCount = 0;
      reconnectBackoff.reset();
    }
    boolean accepted = protocol.handleResult(batch, response.result());
    simulation.loop.log(
        () -> process.name + " receives the response to " + batch.number() + ": " + accepted);
    if (accepted && response.result() instanceof BatchResult.Joined) {
      lastGrantMessageNumber = response.publishedCount();
      protocol.resendWaiters();
    } else if (accepted
        && batch.kind() == Batch.Kind.HEARTBEAT
        && response.publishedCount() > lastGrantMessageNumber) {
      lastGrantMessageNumber = response.publishedCount();
      protocol.resendWaiters();
    }
    if (protocol.pollConfirmationRequest()) {
      confirmPrimary();
    }
    sendBatches();
  }

  private void checkTimeouts() {
    if (protocol.isClosed()) {
      return;
    }
    if (protocol.checkExpiry()) {
      simulation.loop.log(() -> process.name + " ends its expired session");
      sendBatches();
    }
    if (batchesInFlight.peek() instanceof Batch oldest
        && process.clock.nanoTime() - oldest.createdAtNanos() > settings.replyTimeout().toNanos()) {
      handleConnectionLoss(connectionNumber);
    }
    process.schedule(TIMEOUT_CHECK_INTERVAL_NANOS, this::checkTimeouts);
  }

  private void handleConnectionLoss(int number) {
    if (number != connectionNumber || protocol.isClosed()) {
      return;
    }
    simulation.loop.log(() -> process.name + " loses its connection");
    connectionNumber++;
    connection = null;
    batchesInFlight.clear();
    protocol.handleConnectionLoss();
    if (++consecutiveFailureCount > 1) {
      protocol.handleOutage(newOutage());
    }
    process.schedule(reconnectBackoff.nextDelayNanos(), this::connect);
  }

  private StoreUnavailableException newOutage() {
    return new StoreUnavailableException(
        "The simulated store does not respond.", settings.heartbeat(), null);
  }
}
