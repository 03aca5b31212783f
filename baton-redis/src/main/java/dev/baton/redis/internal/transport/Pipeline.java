package dev.baton.redis.internal.transport;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.AsyncLogger;
import dev.baton.internal.support.DaemonThreads;
import dev.baton.internal.support.Durations;
import dev.baton.internal.support.OutageReporter;
import dev.baton.internal.support.Ticker;
import dev.baton.redis.internal.config.Endpoint;
import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.config.RedisUrl;
import dev.baton.redis.internal.connection.RedisError;
import dev.baton.redis.internal.connection.RedisErrorTranslator;
import dev.baton.redis.internal.connection.RespConnection;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends the batches of all shards that are routed to one server, over one connection and in order,
 * and replaces the connection after any failure.
 *
 * <p>Writing and reading are two roles that any thread may take. A caller that finds the connection
 * idle takes both, and gets its reply without a thread switch. Otherwise two I/O threads share the
 * roles, and the commands that accumulate during one call form the next batch. On a slow link,
 * batches are sent at fixed intervals, without waiting for the previous reply.
 */
public final class Pipeline {
  private static final Logger log = LoggerFactory.getLogger(Pipeline.class);

  /**
   * A blocked read ignores the caller's interrupt and timeout, so an I/O thread takes over then.
   */
  private static final Duration CALLER_READ_TIMEOUT = Duration.ofMillis(20);

  private static final long SEND_INTERVAL_NANOS = TimeUnit.MICROSECONDS.toNanos(100);
  private static final int MAX_IN_FLIGHT = 64;

  private final RedisConfig config;
  private final Endpoint endpoint;
  private final List<? extends BatchSource> sources;
  private final GrantSubscriber subscriber;
  private final Duration replyTimeout;
  private final String serverName;
  private final OutageReporter outageReporter = new OutageReporter(log);
  private final Runnable connectTask = this::connect;

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition workAvailable = lock.newCondition();

  @GuardedBy("lock")
  private final Reconnector reconnector;

  /** When the I/O thread that last began to wait will time out. */
  @GuardedBy("lock")
  private long nextWakeUpNanos;

  // The volatile fields are written under the lock, and also read without it.
  private volatile @Nullable PipelineConnection currentConnection;
  private volatile boolean closed;

  /** False while some thread is certain to poll the sources soon without a signal. */
  private volatile boolean needsSignal;

  /** {@code sources} and {@code sinks} are all shards of the store, since routes change. */
  public Pipeline(
      RedisConfig config,
      Endpoint endpoint,
      String clientId,
      List<? extends BatchSource> sources,
      List<? extends GrantSink> sinks) {
    this.config = config;
    this.endpoint = endpoint;
    this.sources = sources;
    this.serverName = "Redis at " + endpoint;
    this.replyTimeout = config.store().replyTimeout();
    this.reconnector = new Reconnector(config.store().heartbeat().dividedBy(4));
    this.subscriber =
        new GrantSubscriber(
            config, endpoint, clientId, sinks, sink -> sink.isRoutedTo(this), this::signalWork);
  }

  public Endpoint getEndpoint() {
    return endpoint;
  }

  public GrantSubscriber getSubscriber() {
    return subscriber;
  }

  public void start() {
    subscriber.start();
    DaemonThreads.newThread("redis-io-1", this::runIoLoop).start();
    DaemonThreads.newThread("redis-io-2", this::runIoLoop).start();
  }

  /** Makes sure that a thread will send the pending commands. */
  public void flush() {
    if (needsSignal) {
      signalWork();
    }
  }

  /** Call it after routing {@code shard} to this pipeline. */
  public void registerShard(GrantSink shard) {
    subscriber.addSink(shard);
    signalWork();
  }

  /** Makes an I/O thread poll the sources, whose next batch may now be due earlier. */
  public void signalWork() {
    lock.lock();
    try {
      needsSignal = false;
      workAvailable.signal();
    } finally {
      lock.unlock();
    }
  }

  /**
   * Sends the next batch of {@code source} and reads its reply on this thread, if the connection is
   * idle. Returns whether it did, and the batch had only one command, which is the caller's.
   */
  public boolean flushOnCaller(BatchSource source) {
    if (!needsSignal) {
      return false;
    }
    PipelineConnection connection = currentConnection;
    List<ScriptCall> calls =
        connection == null ? List.of() : takeCallsForCaller(connection, source);
    if (connection == null || calls.isEmpty()) {
      flush();
      return false;
    }
    // An interrupted virtual thread would close the socket.
    boolean interrupted = Thread.interrupted();
    write(connection, calls);
    connection.socket.spinForReply();
    read(connection, /* onCaller= */ true);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return calls.getFirst().getCommandCount() == 1;
  }

  /** Asks for a confirmation of the address that starts after this call. */
  public void requestAddressConfirmation() {
    PipelineConnection connection = currentConnection;
    if (connection != null) {
      connection.addressConfirmer.requestConfirmation();
    }
  }

  private void scheduleHeartbeatWithin(Duration maxDelay) {
    sources.forEach(source -> source.scheduleHeartbeatWithin(this, maxDelay));
    signalWork();
  }

  /** Drops the connection if a reply is overdue, which also ends a blocked write. */
  public void checkReplyTimeout() {
    PipelineConnection connection = currentConnection;
    if (connection != null && testUnderLock(connection::isOverdue)) {
      dropConnection(connection, new SocketTimeoutException("no reply within the timeout"));
    }
  }

  public void close() {
    subscriber.close();
    lock.lock();
    try {
      closed = true;
      if (currentConnection != null) {
        currentConnection.socket.close();
        currentConnection = null;
      }
      workAvailable.signalAll();
    } finally {
      lock.unlock();
    }
  }

  private void runIoLoop() {
    Runnable iteration = () -> awaitTask().run();
    while (!closed) {
      DaemonThreads.runCatching(iteration);
    }
  }

  /** Blocks until this thread has to connect, write or read. The task runs without the lock. */
  private Runnable awaitTask() {
    lock.lock();
    try {
      while (!closed) {
        PipelineConnection connection = currentConnection;
        long nowNanos = Ticker.SYSTEM.nanoTime();
        long delayNanos;
        if (connection == null) {
          delayNanos = reconnector.tryBeginAttempt(nowNanos);
          if (delayNanos == 0) {
            return connectTask;
          }
        } else {
          delayNanos = getNanosUntilWrite(connection, nowNanos);
          List<ScriptCall> calls =
              delayNanos <= 0 ? takeCalls(connection, sources, /* onCaller= */ false) : List.of();
          if (!calls.isEmpty()) {
            return () -> write(connection, calls);
          }
          if (!connection.reading && !connection.inFlight.isEmpty()) {
            connection.reading = true;
            if (delayNanos <= SEND_INTERVAL_NANOS && connection.isSlow()) {
              workAvailable.signal();
            }
            return () -> read(connection, /* onCaller= */ false);
          }
        }
        try {
          nextWakeUpNanos = nowNanos + delayNanos;
          workAvailable.awaitNanos(delayNanos);
        } catch (InterruptedException _) {
          // Only close() ends these threads: without them, every lease would expire.
        }
      }
      return () -> {};
    } finally {
      lock.unlock();
    }
  }

  /** Also updates {@link #needsSignal}. */
  @GuardedBy("lock")
  private long getNanosUntilWrite(PipelineConnection connection, long nowNanos) {
    if (connection.inFlight.size() >= (connection.isSlow() ? MAX_IN_FLIGHT : 1)) {
      needsSignal = false;
      return replyTimeout.toNanos();
    }
    // Set before polling, so that a command that is added after the poll is signalled.
    needsSignal = true;
    long idleNanos = Long.MAX_VALUE / 4;
    for (int i = 0; i < sources.size() && idleNanos > 0; i++) {
      idleNanos = Math.min(idleNanos, sources.get(i).getNanosUntilNextBatch(this, nowNanos));
    }
    if (idleNanos > 0) {
      return idleNanos;
    }
    long pacingNanos =
        connection.inFlight.isEmpty()
            ? 0
            : connection.lastSentAtNanos + SEND_INTERVAL_NANOS - nowNanos;
    if (pacingNanos > 0 || connection.writing) {
      needsSignal = false;
      return pacingNanos > 0 ? pacingNanos : SEND_INTERVAL_NANOS;
    }
    return 0;
  }

  /** If the result is not empty, this thread has taken both the writing and the reading role. */
  private List<ScriptCall> takeCallsForCaller(PipelineConnection connection, BatchSource source) {
    lock.lock();
    try {
      if (connection != currentConnection || !connection.isIdle()) {
        return List.of();
      }
      List<ScriptCall> calls = takeCalls(connection, List.of(source), /* onCaller= */ true);
      connection.reading = !calls.isEmpty();
      return calls;
    } finally {
      lock.unlock();
    }
  }

  /** If the result is not empty, this thread has taken the writing role. */
  @GuardedBy("lock")
  private List<ScriptCall> takeCalls(
      PipelineConnection connection, List<? extends BatchSource> polledSources, boolean onCaller) {
    List<ScriptCall> calls = new ArrayList<>(2);
    for (BatchSource source : polledSources) {
      ScriptCall call = source.pollBatch(this, onCaller);
      if (call != null) {
        calls.add(call);
        connection.lastSentAtNanos = call.getCreatedAtNanos();
      }
    }
    if (!calls.isEmpty()) {
      connection.inFlight.addAll(calls);
      connection.writing = true;
      needsSignal = connection.isSlow();
    }
    return calls;
  }

  private void write(PipelineConnection connection, List<ScriptCall> calls) {
    try {
      connection.send(calls);
    } catch (IOException e) {
      // Without a password, Redis closes the connection during the script's source. Its reply has
      // the reason, and the read fails in either case.
      if (connection.hasReplied) {
        dropConnection(connection, e);
      }
    } catch (RuntimeException | Error e) {
      dropConnection(connection, e);
    }
    lock.lock();
    try {
      connection.writing = false;
    } finally {
      lock.unlock();
    }
  }

  private void read(PipelineConnection connection, boolean onCaller) {
    try {
      if (connection.socket.awaitReply(onCaller ? CALLER_READ_TIMEOUT : replyTimeout)) {
        readReply(connection, onCaller);
      }
    } catch (IOException | RedisError | RuntimeException | Error e) {
      dropConnection(connection, e);
    }
    lock.lock();
    try {
      connection.reading = false;
      if (onCaller) {
        handOverToIoThread(connection);
      }
    } finally {
      lock.unlock();
    }
  }

  private void readReply(PipelineConnection connection, boolean onCaller)
      throws IOException, RedisError {
    List<?> reply;
    try {
      reply = connection.receive(getOldestCall(connection));
    } catch (RedisError.Redirect redirect) {
      if (config.url().kind() != RedisUrl.Kind.CLUSTER) {
        throw redirect;
      }
      removeOldestCall(connection, /* scriptRan= */ false).handleRedirect(redirect);
      return;
    }
    ScriptCall call = removeOldestCall(connection, /* scriptRan= */ true);
    if (!onCaller) {
      writeIfDue(connection);
    }
    call.handleReply(reply, connection.getLeaseStartNanos(call));
  }

  private ScriptCall getOldestCall(PipelineConnection connection) {
    lock.lock();
    try {
      return connection.inFlight.element();
    } finally {
      lock.unlock();
    }
  }

  private ScriptCall removeOldestCall(PipelineConnection connection, boolean scriptRan) {
    lock.lock();
    try {
      ScriptCall call = connection.inFlight.remove();
      if (scriptRan) {
        outageReporter.reportRecovery(serverName);
        connection.recordReply(call, replyTimeout);
        reconnector.resetBackoff();
      }
      return call;
    } finally {
      lock.unlock();
    }
  }

  /** Lets Redis execute the next batch while this thread wakes the callers of the previous one. */
  private void writeIfDue(PipelineConnection connection) {
    List<ScriptCall> calls = List.of();
    lock.lock();
    try {
      if (connection == currentConnection
          && getNanosUntilWrite(connection, Ticker.SYSTEM.nanoTime()) <= 0) {
        calls = takeCalls(connection, sources, /* onCaller= */ false);
      }
    } finally {
      lock.unlock();
    }
    if (!calls.isEmpty()) {
      write(connection, calls);
    }
  }

  /** Signals an I/O thread if the next read or write is due before one would wake up by itself. */
  @GuardedBy("lock")
  private void handOverToIoThread(PipelineConnection connection) {
    long nowNanos = Ticker.SYSTEM.nanoTime();
    long delayNanos = connection.inFlight.isEmpty() ? getNanosUntilWrite(connection, nowNanos) : 0;
    if (delayNanos <= 0 || nowNanos + delayNanos - nextWakeUpNanos < 0) {
      signalWork();
    }
  }

  private void connect() {
    boolean connected = false;
    try {
      Duration timeout =
          sources.stream()
              .map(source -> source.getConnectTimeout(this))
              .reduce(replyTimeout, Durations::min);
      AddressConfirmer confirmer =
          new AddressConfirmer(config, endpoint, this::scheduleHeartbeatWithin);
      RespConnection socket =
          RespConnection.open(config, endpoint, config.url().credentials(), timeout);
      setConnection(new PipelineConnection(socket, confirmer, timeout));
      connected = true;
    } catch (IOException | RedisError | RuntimeException | Error e) {
      reportOutage(e);
    } finally {
      lock.lock();
      try {
        if (!connected) {
          reconnector.delayNextAttempt();
        }
        reconnector.endAttempt();
        workAvailable.signal();
      } finally {
        lock.unlock();
      }
    }
  }

  private void setConnection(PipelineConnection connection) {
    lock.lock();
    try {
      if (closed) {
        connection.socket.close();
      } else {
        currentConnection = connection;
      }
    } finally {
      lock.unlock();
    }
  }

  /** A failure is an outage unless the connection has worked before and a new one may work too. */
  private void dropConnection(PipelineConnection connection, Throwable failure) {
    boolean retriesAtOnce =
        connection.hasReplied
            && (failure instanceof IOException
                || (failure instanceof RedisError.ErrorReply reply
                    && reply.getCode().equals("NOSCRIPT")));
    lock.lock();
    try {
      if (connection != currentConnection) {
        return;
      }
      currentConnection = null;
      connection.socket.close();
      sources.forEach(source -> source.handleDisconnect(this));
      if (!retriesAtOnce) {
        reconnector.delayNextAttempt();
      }
      workAvailable.signal();
    } finally {
      lock.unlock();
    }
    // The address may lead to another server now, and the subscriber must be on the same one.
    subscriber.reconnect();
    if (retriesAtOnce) {
      AsyncLogger.submit(() -> log.debug("Reconnecting to {}", serverName, failure));
    } else {
      reportOutage(failure);
    }
  }

  private void reportOutage(Throwable failure) {
    StoreUnavailableException outage =
        new RedisErrorTranslator(config, endpoint).translate(failure);
    // A failure during startup is thrown to the application, so it is not logged too.
    boolean inUse =
        sources.stream().anyMatch(source -> source.isRoutedTo(this) && source.isStartupComplete());
    sources.stream()
        .filter(source -> source.isRoutedTo(this))
        .forEach(source -> source.handleOutage(outage));
    if (inUse && !closed) {
      outageReporter.reportOutage("{}", String.valueOf(outage.getMessage()));
    }
  }

  private boolean testUnderLock(BooleanSupplier condition) {
    lock.lock();
    try {
      return condition.getAsBoolean();
    } finally {
      lock.unlock();
    }
  }
}
