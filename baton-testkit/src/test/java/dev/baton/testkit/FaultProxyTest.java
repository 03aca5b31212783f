package dev.baton.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class FaultProxyTest {
  private ServerSocket listener;
  private FaultProxy proxy;
  private Socket client;
  private Socket server;

  @BeforeEach
  void connect() throws IOException {
    listener = Ports.listen(0);
    proxy = FaultProxy.to(listener.getLocalPort());
    client = new Socket(InetAddress.getLoopbackAddress(), proxy.port());
    client.setTcpNoDelay(true);
    server = listener.accept();
    assertForwards(client, server);
  }

  @AfterEach
  void disconnect() throws IOException {
    client.close();
    server.close();
    proxy.close();
    listener.close();
  }

  @Test
  void delayKeepsOrderWithManyChunksInFlight() throws Exception {
    proxy.delay(Duration.ofSeconds(1));
    long start = System.nanoTime();
    // If the delays added up, these would exceed the test's timeout.
    for (int i = 0; i < 100; i++) {
      client.getOutputStream().write(i);
      Thread.sleep(1);
    }
    for (int i = 0; i < 100; i++) {
      assertThat(server.getInputStream().read()).isEqualTo(i);
    }
    assertForwards(server, client);
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofSeconds(1));
  }

  @Test
  void blockedRepliesIncludeNewConnectionsUntilHealed() throws IOException {
    proxy.blockReplies();
    try (Socket newClient = new Socket(InetAddress.getLoopbackAddress(), proxy.port());
        Socket newServer = listener.accept()) {
      assertForwards(newClient, newServer);
      newServer.getOutputStream().write(7);
      assertReceivesNothing(newClient);
      proxy.heal();
      assertThat(newClient.getInputStream().read()).isEqualTo(7);
    }
  }

  @Test
  void heldRequestArrivesAfterItsClientHasClosed() throws IOException {
    ProxiedConnection held = proxy.holdRequests().get(0);
    client.getOutputStream().write('x');
    Awaitility.await().until(() -> held.getUndeliveredRequests().equals("x"));
    client.setSoLinger(true, 0);
    client.close();
    server.getOutputStream().write(1);
    assertReceivesNothing(server);
    proxy.heal();
    assertThat(server.getInputStream().readAllBytes()).containsExactly('x');
  }

  @Test
  void droppedReplyNeverArrives() throws IOException {
    CompletableFuture<Void> dropped = proxy.dropNextReply(ProxiedConnection::reset);
    server.getOutputStream().write(1);
    dropped.join();
    assertThatThrownBy(() -> client.getInputStream().read()).isInstanceOf(IOException.class);
  }

  private static void assertForwards(Socket from, Socket to) throws IOException {
    from.getOutputStream().write(42);
    assertThat(to.getInputStream().read()).isEqualTo(42);
  }

  private static void assertReceivesNothing(Socket socket) throws IOException {
    socket.setSoTimeout(200);
    assertThatThrownBy(() -> socket.getInputStream().read())
        .isInstanceOf(SocketTimeoutException.class);
    socket.setSoTimeout(0);
  }
}
