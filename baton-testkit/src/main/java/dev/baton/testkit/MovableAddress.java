package dev.baton.testkit;

import dev.baton.internal.support.DaemonThreads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * A loopback address that can move to another server, like a virtual IP. Established connections
 * stay on the server that they have reached.
 */
public final class MovableAddress implements AutoCloseable {
  private final ServerSocket listener;
  private final Queue<ProxiedConnection> connections = new ConcurrentLinkedQueue<>();
  private volatile int targetPort;

  /** Listens on {@code host}, which must be a literal loopback address. */
  public MovableAddress(String host, int port, int targetPort) {
    this.targetPort = targetPort;
    try {
      listener = new ServerSocket(port, 1024, InetAddress.ofLiteral(host));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    DaemonThreads.newThread("testkit-address-accept", this::acceptAll).start();
  }

  public static MovableAddress to(int targetPort) {
    return new MovableAddress("127.0.0.1", Ports.free(), targetPort);
  }

  public int getPort() {
    return listener.getLocalPort();
  }

  /** Leads new connections to {@code newTargetPort}. If that port is closed, it closes them. */
  public void moveTo(int newTargetPort) {
    targetPort = newTargetPort;
  }

  /** Returns how many connections have reached a server. */
  public int getConnectionCount() {
    return connections.size();
  }

  @Override
  public void close() {
    ProxiedConnection.ignoreIoException(listener::close);
    connections.forEach(ProxiedConnection::reset);
  }

  private void acceptAll() {
    while (!listener.isClosed()) {
      ProxiedConnection.ignoreIoException(() -> forward(listener.accept()));
    }
  }

  private void forward(Socket client) throws IOException {
    try {
      Socket server = new Socket(InetAddress.getLoopbackAddress(), targetPort);
      ProxiedConnection connection = new ProxiedConnection(client, server, () -> 0);
      connections.add(connection);
      connection.start(() -> {}, () -> {});
    } catch (IOException _) {
      client.close();
    }
  }
}
