package dev.baton.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.Socket;
import java.util.function.LongSupplier;

/** One client connection through a {@link FaultProxy}. */
public final class ProxiedConnection {
  private static final int MAX_INITIAL_BYTES = 4096;

  private final Socket client;
  private final Socket server;
  private volatile boolean ended;
  private volatile String initialBytes = "";
  final DelayingPipe requests;
  final DelayingPipe replies;

  ProxiedConnection(Socket client, Socket server, LongSupplier oneWayNanos) throws IOException {
    this.client = client;
    this.server = server;
    client.setTcpNoDelay(true);
    server.setTcpNoDelay(true);
    requests = new DelayingPipe(client, server, oneWayNanos);
    replies = new DelayingPipe(server, client, oneWayNanos);
  }

  /** Returns about the first 4 KB that the client sent, which identify the connection's purpose. */
  public String getInitialBytes() {
    return initialBytes;
  }

  /** Returns the bytes that the client sent and the server has not received, as ISO 8859-1. */
  public String getUndeliveredRequests() {
    return requests.getUndeliveredBytes();
  }

  /** Returns whether it is closed. If the client closed it, the server has read all requests. */
  public boolean hasEnded() {
    return ended;
  }

  /** Blocks both directions until {@link FaultProxy#heal}. */
  public void partition() {
    requests.hold(true);
    replies.hold(true);
  }

  /** Resets both ends, and discards the undelivered bytes. */
  public void reset() {
    requests.discard();
    replies.discard();
    ignoreIoException(() -> client.setSoLinger(true, 0));
    ignoreIoException(() -> server.setSoLinger(true, 0));
    end();
  }

  void start(Runnable onInitialBytes, Runnable beforeReply) {
    requests.start(
        bytes -> recordInitialBytes(bytes, onInitialBytes),
        () -> ignoreIoException(server::shutdownOutput));
    replies.start(bytes -> beforeReply.run(), this::end);
  }

  private void recordInitialBytes(byte[] bytes, Runnable onInitialBytes) {
    String recorded = initialBytes;
    if (recorded.length() < MAX_INITIAL_BYTES) {
      initialBytes = recorded + new String(bytes, ISO_8859_1);
      onInitialBytes.run();
    }
  }

  private void end() {
    requests.discard();
    ignoreIoException(client::close);
    ignoreIoException(server::close);
    ended = true;
  }

  interface SocketCall {
    void run() throws IOException;
  }

  static void ignoreIoException(SocketCall call) {
    try {
      call.run();
    } catch (IOException _) {
      // Every caller is closing the socket, which the peer may have closed first.
    }
  }
}
