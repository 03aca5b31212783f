package dev.baton.demo;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.io.entity.InputStreamEntity;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.util.TimeValue;

/**
 * A round-robin proxy. It tries another node only when the connection is refused: a request that
 * may have arrived is never sent twice, not even a GET, because {@code GET /cut} sells an item. The
 * JDK's own client would repeat that one.
 */
final class ReverseProxy implements AutoCloseable {
  private static final int MAX_CONNECTIONS = 1024;
  private static final long NO_BODY = -1;
  private static final long CHUNKED = 0;
  private static final Set<String> PER_CONNECTION_HEADERS =
      Set.of(
          "connection",
          "content-length",
          "expect",
          "http2-settings",
          "keep-alive",
          "te",
          "trailer",
          "transfer-encoding",
          "upgrade");

  private final HttpServer server;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final AtomicInteger nextNodeIndex = new AtomicInteger();
  private final CloseableHttpClient client =
      HttpClients.createMinimal(
          PoolingHttpClientConnectionManagerBuilder.create()
              .setMaxConnTotal(MAX_CONNECTIONS)
              .setMaxConnPerRoute(MAX_CONNECTIONS)
              .setDefaultConnectionConfig(
                  ConnectionConfig.custom()
                      // Detects a closed connection before sending a request on it.
                      .setValidateAfterInactivity(TimeValue.ZERO_MILLISECONDS)
                      .build())
              .build());
  private final Map<String, HttpHandler> routes = new ConcurrentHashMap<>();
  private volatile Predicate<URI> healthy = node -> true;
  private volatile List<URI> nodes = List.of();

  /** Binds the port immediately, and responds with 503 until {@link #setNodes} is called. */
  ReverseProxy(int port) throws IOException {
    try {
      server =
          HttpServer.create(
              new InetSocketAddress(InetAddress.getLoopbackAddress(), port), MAX_CONNECTIONS);
    } catch (BindException e) {
      throw new DemoException(
          "Cannot listen on port %d: %s. Choose another with --port N."
              .formatted(port, e.getMessage()));
    }
    server.setExecutor(threads);
    server.createContext(
        "/",
        exchange ->
            routes
                .getOrDefault(exchange.getRequestURI().getPath(), this::forward)
                .handle(exchange));
    server.start();
  }

  void setNodes(List<URI> nodes) {
    this.nodes = List.copyOf(nodes);
  }

  /**
   * Simulates a load balancer's health check, because a suspended node still accepts connections.
   */
  void setHealthCheck(Predicate<URI> healthy) {
    this.healthy = healthy;
  }

  /** Handles this exact {@code path} locally instead of forwarding it. */
  void addRoute(String path, HttpHandler handler) {
    routes.put(path, handler);
  }

  URI getUrl() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
  }

  private void forward(HttpExchange exchange) throws IOException {
    List<URI> candidates = nodes;
    int first = nextNodeIndex.getAndIncrement();
    for (int i = 0; i < candidates.size(); i++) {
      int index = Math.floorMod(first + i, candidates.size());
      if (!healthy.test(candidates.get(index))) {
        nextNodeIndex.incrementAndGet(); // Otherwise the next node gets twice the requests.
        continue;
      }
      HttpHost node = HttpHost.create(candidates.get(index));
      ClassicHttpResponse response;
      try {
        response = client.executeOpen(node, copyRequest(exchange, node), null);
      } catch (ConnectException refused) {
        nextNodeIndex.incrementAndGet();
        continue;
      } catch (IOException e) {
        HttpResponses.sendText(
            exchange, 502, "The node did not respond. The request may or may not have run.");
        return;
      }
      try (response) {
        exchange.getResponseHeaders().set("Demo-Node", Integer.toString(index + 1));
        relay(response, exchange);
      }
      return;
    }
    exchange.getResponseHeaders().set("Retry-After", "1");
    HttpResponses.sendText(exchange, 503, "No shop node is up.");
  }

  private static ClassicHttpRequest copyRequest(HttpExchange exchange, HttpHost node) {
    ClassicHttpRequest request =
        new BasicClassicHttpRequest(
            exchange.getRequestMethod(), node, exchange.getRequestURI().toString());
    Headers headers = exchange.getRequestHeaders();
    headers.forEach((name, values) -> {
      if (isEndToEnd(name)) {
        values.forEach(value -> request.addHeader(name, value));
      }
    });
    String length = headers.getFirst("Content-Length");
    if (length != null || headers.containsKey("Transfer-Encoding")) {
      request.setEntity(
          new InputStreamEntity(
              exchange.getRequestBody(), length == null ? -1 : Long.parseLong(length), null));
    }
    return request;
  }

  /**
   * A failure leaves the exchange open, so that the client sees a disconnect, not a truncated body.
   */
  private static void relay(ClassicHttpResponse response, HttpExchange exchange)
      throws IOException {
    for (Header header : response.getHeaders()) {
      if (isEndToEnd(header.getName())) {
        exchange.getResponseHeaders().add(header.getName(), header.getValue());
      }
    }
    HttpEntity body = response.getEntity();
    if (body == null || body.getContentLength() == 0) {
      exchange.sendResponseHeaders(response.getCode(), NO_BODY);
    } else {
      long length = body.getContentLength();
      exchange.sendResponseHeaders(response.getCode(), length < 0 ? CHUNKED : length);
      stream(body.getContent(), exchange.getResponseBody());
    }
    exchange.close();
  }

  /** Unlike {@code transferTo}, flushes after each read. */
  private static void stream(InputStream from, OutputStream to) throws IOException {
    byte[] buffer = new byte[16 * 1024];
    for (int count = from.read(buffer); count >= 0; count = from.read(buffer)) {
      to.write(buffer, 0, count);
      to.flush();
    }
  }

  private static boolean isEndToEnd(String header) {
    return !PER_CONNECTION_HEADERS.contains(header.toLowerCase(Locale.ROOT));
  }

  @Override
  public void close() {
    server.stop(0);
    client.close(CloseMode.IMMEDIATE);
    threads.shutdownNow();
  }
}
