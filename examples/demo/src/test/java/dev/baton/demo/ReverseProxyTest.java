package dev.baton.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ReverseProxyTest {
  private static final HttpHandler ECHO =
      exchange -> {
        byte[] body = exchange.getRequestBody().readAllBytes();
        exchange.sendResponseHeaders(200, 0);
        exchange.getResponseBody().write(body);
        exchange.close();
      };

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final List<HttpServer> nodes = new ArrayList<>();
  private ReverseProxy proxy;

  @BeforeEach
  void start() throws IOException {
    proxy = new ReverseProxy(0);
  }

  @AfterEach
  void stop() {
    proxy.close();
    nodes.forEach(node -> node.stop(0));
  }

  @Test
  void roundRobinSkipsDeadNode() throws Exception {
    proxy.setNodes(List.of(startNode(ECHO), startNode(ECHO), startNode(ECHO)));
    assertThat(getRespondingNodes(3)).containsExactly("1", "2", "3");
    nodes.get(1).stop(0);
    assertThat(getRespondingNodes(4)).containsExactly("1", "3", "1", "3");
  }

  @Test
  void neverRepeatsAGetThatReachedANode() throws Exception {
    AtomicInteger arrivals = new AtomicInteger();
    HttpHandler dying =
        exchange -> {
          arrivals.incrementAndGet();
          throw new IOException("drops the connection");
        };
    proxy.setNodes(List.of(startNode(dying), startNode(dying)));

    assertThat(send(HttpRequest.newBuilder(proxy.getUrl())).statusCode()).isEqualTo(502);
    assertThat(arrivals).hasValue(1);
  }

  @Test
  void returns503WithNoNodeUp() throws Exception {
    HttpResponse<String> response = send(HttpRequest.newBuilder(proxy.getUrl()));
    assertThat(response.statusCode()).isEqualTo(503);
    assertThat(response.headers().firstValue("Retry-After")).hasValue("1");
  }

  @Test
  void streamsBothWaysAndPropagatesDisconnect() throws Exception {
    CompletableFuture<Void> nodeHasFirstByte = new CompletableFuture<>();
    CompletableFuture<Void> clientHasFirstByte = new CompletableFuture<>();
    proxy.setNodes(
        List.of(
            startNode(exchange -> {
              int first = exchange.getRequestBody().read();
              nodeHasFirstByte.complete(null);
              exchange.getRequestBody().transferTo(OutputStream.nullOutputStream());
              exchange.sendResponseHeaders(200, 0);
              exchange.getResponseBody().write(first);
              exchange.getResponseBody().flush();
              clientHasFirstByte.join();
              throw new IOException("drops the connection");
            })));

    HttpURLConnection upload = (HttpURLConnection) proxy.getUrl().toURL().openConnection();
    upload.setDoOutput(true);
    upload.setChunkedStreamingMode(1024);
    try (OutputStream body = upload.getOutputStream()) {
      body.write("x".repeat(100_000).getBytes(UTF_8));
      nodeHasFirstByte.get();
    }
    try (InputStream response = upload.getInputStream()) {
      assertThat(response.read()).isEqualTo('x');
      clientHasFirstByte.complete(null);
      assertThatThrownBy(response::readAllBytes).isInstanceOf(IOException.class);
    } finally {
      clientHasFirstByte.complete(null);
    }
  }

  @Test
  void portInUseErrorNamesThePortOption() {
    assertThatThrownBy(() -> new ReverseProxy(proxy.getUrl().getPort()))
        .hasMessageContaining("--port N");
  }

  private List<String> getRespondingNodes(int count) throws Exception {
    List<String> names = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      HttpResponse<String> response =
          send(HttpRequest.newBuilder(proxy.getUrl()).PUT(BodyPublishers.ofString("body " + i)));
      assertThat(response.body()).isEqualTo("body " + i);
      names.add(response.headers().firstValue("Demo-Node").orElseThrow());
    }
    return names;
  }

  private HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
    return http.send(request.build(), BodyHandlers.ofString());
  }

  private URI startNode(HttpHandler handler) throws IOException {
    HttpServer node =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    node.createContext("/", handler);
    node.start();
    nodes.add(node);
    return URI.create("http://127.0.0.1:" + node.getAddress().getPort());
  }
}
