package dev.baton.testkit;

import dev.baton.internal.support.DaemonThreads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A protocol-agnostic TCP proxy on loopback that injects faults. As on a real network, bytes sent
 * during a partition arrive when it heals, unless the connection is reset first.
 */
public final class FaultProxy implements AutoCloseable {
  private record ReplyFault(
      Predicate<ProxiedConnection> connectionFilter, Consumer<ProxiedConnection> injector) {}

  private final Map<Integer, ServerSocket> listeners = new LinkedHashMap<>();
  private final List<ProxiedConnection> connections = new ArrayList<>();
  private final AtomicReference<@Nullable ReplyFault> nextReplyFault = new AtomicReference<>();
  private final Map<Integer, Integer> redirects = new ConcurrentHashMap<>();
  private final Duration connectRetryTimeout;
  private volatile long oneWayNanos;
  private Predicate<String> partitionFilter = initialBytes -> false;
  private boolean requestsBlocked;
  private boolean repliesBlocked;
  private boolean closed;

  private FaultProxy(Duration connectRetryTimeout) {
    this.connectRetryTimeout = connectRetryTimeout;
  }

  /**
   * Starts a proxy to a loopback port. While that port is closed, it closes each new connection.
   */
  public static FaultProxy to(int targetPort) {
    return to(List.of(targetPort));
  }

  /** Starts one proxy with a port for each of {@code targetPorts}. Its faults affect them all. */
  public static FaultProxy to(List<Integer> targetPorts) {
    return to(targetPorts, Duration.ZERO);
  }

  /**
   * Retries a refused target for {@code connectRetryTimeout}, for clients that retry a refused
   * connection but not a closed one.
   */
  static FaultProxy to(List<Integer> targetPorts, Duration connectRetryTimeout) {
    return ServerStarter.startOrClose(
        () -> new FaultProxy(connectRetryTimeout),
        proxy -> targetPorts.forEach(proxy::listenFor),
        FaultProxy::close);
  }

  /** The port that clients connect to, for the first or only server. */
  public int port() {
    return listeners.values().iterator().next().getLocalPort();
  }

  /** Returns the proxy's port that forwards to {@code targetPort}. */
  public int portFor(int targetPort) {
    ServerSocket listener = listeners.get(targetPort);
    if (listener == null) {
      throw new IllegalArgumentException(
          "targetPort must be one of " + listeners.keySet() + ", but was " + targetPort);
    }
    return listener.getLocalPort();
  }

  /**
   * Delays each direction by half of {@code roundTrip}. {@link #heal} does not remove the delay.
   */
  public void delay(Duration roundTrip) {
    oneWayNanos = roundTrip.toNanos() / 2;
  }

  /** Blocks both directions of existing and new connections, and resets none. */
  public synchronized void partition() {
    blockRequests();
    blockReplies();
  }

  /** Like {@link #partition}, only from the clients to the server. */
  public synchronized void blockRequests() {
    requestsBlocked = true;
    holdRequests();
  }

  /** Like {@link #partition}, only from the server to the clients. */
  public synchronized void blockReplies() {
    repliesBlocked = true;
    connections.forEach(connection -> connection.replies.hold(true));
  }

  /**
   * Blocks requests on the existing connections, and returns them. New connections work. {@link
   * #heal} delivers the requests, even if the client has closed its connection.
   */
  public synchronized List<ProxiedConnection> holdRequests() {
    connections.forEach(connection -> connection.requests.hold(true));
    return connections();
  }

  /**
   * Drops the next bytes from the server by applying {@code fault} to their connection: {@link
   * ProxiedConnection#reset} or {@link ProxiedConnection#partition}. The future then completes.
   */
  public CompletableFuture<Void> dropNextReply(Consumer<ProxiedConnection> fault) {
    return dropNextReply(connection -> true, fault);
  }

  /**
   * Like {@link #dropNextReply(Consumer)}, only on connections that match {@code connectionFilter}.
   */
  public CompletableFuture<Void> dropNextReply(
      Predicate<ProxiedConnection> connectionFilter, Consumer<ProxiedConnection> fault) {
    CompletableFuture<Void> dropped = new CompletableFuture<>();
    nextReplyFault.set(
        new ReplyFault(connectionFilter, fault.andThen(connection -> dropped.complete(null))));
    return dropped;
  }

  /** Partitions the existing and new connections whose initial bytes match. */
  synchronized void partitionMatching(Predicate<String> initialBytes) {
    partitionFilter = initialBytes;
    connections.forEach(this::applyBlocking);
  }

  /** Ends every partition, and delivers the blocked bytes. */
  public synchronized void heal() {
    requestsBlocked = false;
    repliesBlocked = false;
    partitionFilter = initialBytes -> false;
    nextReplyFault.set(null);
    connections.forEach(this::applyBlocking);
  }

  /** Forwards new connections for {@code targetPort} to {@code newPort}. Existing ones remain. */
  public void redirect(int targetPort, int newPort) {
    redirects.put(targetPort, newPort);
  }

  /** Resets all existing connections. */
  public synchronized void reset() {
    connections.forEach(ProxiedConnection::reset);
  }

  /** The connections that have not ended, oldest first. */
  public synchronized List<ProxiedConnection> connections() {
    connections.removeIf(ProxiedConnection::hasEnded);
    return List.copyOf(connections);
  }

  @Override
  public synchronized void close() {
    closed = true;
    listeners.values().forEach(listener -> ProxiedConnection.ignoreIoException(listener::close));
    reset();
  }

  private void listenFor(int targetPort) {
    try {
      ServerSocket listener = Ports.listen(0);
      listeners.put(targetPort, listener);
      DaemonThreads.newThread("testkit-proxy-accept", () -> acceptAll(listener, targetPort))
          .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void acceptAll(ServerSocket listener, int targetPort) {
    while (!listener.isClosed()) {
      ProxiedConnection.ignoreIoException(() -> connectToTarget(listener.accept(), targetPort));
    }
  }

  private void connectToTarget(Socket client, int targetPort) throws IOException {
    try {
      addConnection(new ProxiedConnection(client, openTargetSocket(targetPort), () -> oneWayNanos));
    } catch (IOException _) {
      client.close();
    }
  }

  private Socket openTargetSocket(int targetPort) throws IOException {
    long deadlineNanos = System.nanoTime() + connectRetryTimeout.toNanos();
    while (true) {
      try {
        return new Socket(
            InetAddress.getLoopbackAddress(), redirects.getOrDefault(targetPort, targetPort));
      } catch (IOException refused) {
        if (System.nanoTime() - deadlineNanos >= 0) {
          throw refused;
        }
        LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
      }
    }
  }

  private synchronized void addConnection(ProxiedConnection connection) {
    if (closed) {
      connection.reset();
      return;
    }
    connections.removeIf(ProxiedConnection::hasEnded);
    connections.add(connection);
    applyBlocking(connection);
    connection.start(() -> onInitialBytes(connection), () -> beforeReply(connection));
  }

  private void applyBlocking(ProxiedConnection connection) {
    boolean partitioned = partitionFilter.test(connection.getInitialBytes());
    connection.requests.hold(requestsBlocked || partitioned);
    connection.replies.hold(repliesBlocked || partitioned);
  }

  private synchronized void onInitialBytes(ProxiedConnection connection) {
    if (partitionFilter.test(connection.getInitialBytes())) {
      connection.partition();
    }
  }

  private void beforeReply(ProxiedConnection connection) {
    ReplyFault fault = nextReplyFault.get();
    if (fault != null
        && fault.connectionFilter().test(connection)
        && nextReplyFault.compareAndSet(fault, null)) {
      fault.injector().accept(connection);
    }
  }
}
