package dev.baton.demo;

import com.google.gson.Gson;
import com.google.gson.reflect.TypeToken;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The shop's HTTP interface, at a node or at the proxy. */
record ShopClient(URI url) {
  private static final HttpClient HTTP =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .build();

  private static final Gson JSON = new Gson();
  private static final int MAX_RETRIES = 20;
  private static final Duration POLL_TIMEOUT = Duration.ofSeconds(1);

  /** A POST, which the client never retries automatically. */
  HttpResponse<String> buyItem(String lock, int workMillis)
      throws IOException, InterruptedException {
    return send(
        newRequest("/cut?lock=" + lock + "&work=" + workMillis).POST(BodyPublishers.noBody()));
  }

  long getStock() throws IOException, InterruptedException {
    return Long.parseLong(sendExpecting(Set.of(200), newRequest("/stock")).body());
  }

  /** Returns false if a product in the cart has too little stock. */
  boolean placeOrder(String lock, Map<String, Integer> cart)
      throws IOException, InterruptedException {
    HttpRequest.Builder request = newJsonRequest("POST", "/orders?lock=" + lock, cart);
    return sendExpecting(Set.of(201, 409), request).statusCode() == 201;
  }

  void setProductStock(String sku, int stock) throws IOException, InterruptedException {
    sendExpecting(Set.of(204), newJsonRequest("PUT", "/products/" + sku, stock));
  }

  Map<String, Integer> getStockBySku() throws IOException, InterruptedException {
    String body = sendExpecting(Set.of(200), newRequest("/products")).body();
    return JSON.fromJson(body, new TypeToken<Map<String, Integer>>() {});
  }

  /** Empty unless a 200 arrives within {@link #POLL_TIMEOUT}. */
  CompletableFuture<Optional<Long>> pollStock() {
    return poll("/stock", Long::valueOf);
  }

  /** Empty unless a 200 arrives within {@link #POLL_TIMEOUT}. */
  CompletableFuture<Optional<LockReport>> pollLocks() {
    return poll("/actuator/baton?stacks=false", LockReport::parse);
  }

  private <T> CompletableFuture<Optional<T>> poll(String path, Function<String, T> parse) {
    return HTTP.sendAsync(newRequest(path).timeout(POLL_TIMEOUT).build(), BodyHandlers.ofString())
        .handle((response, failure) ->
            failure == null && response.statusCode() == 200
                ? Optional.of(parse.apply(response.body()))
                : Optional.empty());
  }

  HttpResponse<String> setStock(long count) throws IOException, InterruptedException {
    return send(newPutStockRequest(count));
  }

  void setStockIfMissing(long count) throws IOException, InterruptedException {
    sendExpecting(Set.of(200, 412), newPutStockRequest(count).header("If-None-Match", "*"));
  }

  boolean isResponding() throws InterruptedException {
    try {
      send(newRequest("/stock"));
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  static void sleepForRetryAfter(HttpResponse<?> response) throws InterruptedException {
    Thread.sleep(1000 * response.headers().firstValueAsLong("Retry-After").orElse(1));
  }

  /** Retries a 503: for example, a crashed earlier run may still hold the lock. */
  private static HttpResponse<String> sendExpecting(
      Set<Integer> statuses, HttpRequest.Builder request) throws IOException, InterruptedException {
    HttpResponse<String> response = send(request);
    for (int retries = 0; response.statusCode() == 503 && retries < MAX_RETRIES; retries++) {
      sleepForRetryAfter(response);
      response = send(request);
    }
    if (!statuses.contains(response.statusCode())) {
      throw newUnexpectedStatusException(response);
    }
    return response;
  }

  static DemoException newUnexpectedStatusException(HttpResponse<String> response) {
    return new DemoException(
        "The shop responded with " + response.statusCode() + ": " + response.body().strip());
  }

  private HttpRequest.Builder newPutStockRequest(long count) {
    return newRequest("/stock").PUT(BodyPublishers.ofString(Long.toString(count)));
  }

  private HttpRequest.Builder newJsonRequest(String method, String path, Object body) {
    return newRequest(path)
        .header("Content-Type", "application/json")
        .method(method, BodyPublishers.ofString(JSON.toJson(body)));
  }

  private HttpRequest.Builder newRequest(String path) {
    return HttpRequest.newBuilder(url.resolve(path)).timeout(Duration.ofSeconds(30));
  }

  private static HttpResponse<String> send(HttpRequest.Builder request)
      throws IOException, InterruptedException {
    return HTTP.send(request.build(), BodyHandlers.ofString());
  }
}
