package dev.baton.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.baton.Baton;
import dev.baton.Lease;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StockTest extends AbstractShopTest {
  private static final String FORM = "application/x-www-form-urlencoded";
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  @BeforeEach
  void setStockToTwo() {
    redis.call("DEL", "num", "baton:fence:{num}");
    await().atMost(Duration.ofSeconds(30)).until(() -> put("2").join().statusCode() == 200);
  }

  @Test
  void sellsOnGetAndPostUntilSoldOut() {
    assertNumber(get("/cut"), "1");
    assertNumber(send(newRequest("/cut").POST(BodyPublishers.noBody())), "0");
    assertError(get("/cut"), 409, "Sold out");
    assertThat(redis.call("GET", "num")).isEqualTo("0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "jvm", "baton", "%20JVM"})
  void sellsWithEachLock(String lock) {
    assertNumber(get("/cut?lock=" + lock), "1");
    assertNumber(get("/stock"), "1");
  }

  @Test
  void headSellsNothing() {
    var response = send(newRequest("/cut").method("HEAD", BodyPublishers.noBody())).join();
    assertNumber(get("/stock"), "2");
    assertThat(response.statusCode()).isEqualTo(405);
    assertThat(response.headers().firstValue("Allow")).contains("GET,POST");
  }

  @Test
  void rejectsUnknownLock() {
    assertError(get("/cut?lock=other"), 400, "none, jvm or baton");
    assertNumber(get("/stock"), "2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"-1", "1001", "1.5", "soon", "99999999999999999999"})
  void rejectsWorkOutOfRange(String work) {
    assertError(get("/cut?work=" + work), 400, "work must be a whole number from 0 to 1000");
    assertNumber(get("/stock"), "2");
  }

  @Test
  void actuatorShowsTheStackOfTheHolder() {
    assertNumber(put("1000"), "1000");
    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> {
          var sale = get("/cut?work=1000");
          boolean seen = false;
          while (!seen && !sale.isDone()) {
            seen = get("/actuator/baton").join().body().contains("StockService.decrement");
          }
          return sale.join().statusCode() == 200 && seen;
        });
    assertThat(get("/actuator/health").join().body()).contains("UP");
  }

  @Test
  void sellsEachItemOnceToConcurrentBuyers() {
    assertNumber(put("40"), "40");
    List<CompletableFuture<HttpResponse<String>>> buyers =
        Stream.generate(() -> get("/cut")).limit(60).toList();

    assertThat(buyers.stream().map(CompletableFuture::join).filter(r -> r.statusCode() == 200))
        .map(response -> Integer.valueOf(response.body()))
        .containsExactlyInAnyOrderElementsOf(IntStream.range(0, 40).boxed().toList());
  }

  @ParameterizedTest
  @ValueSource(strings = {FORM, "text/plain", "application/json", "application/octet-stream"})
  void setsTheStockWithAnyContentType(String type) {
    assertNumber(send(newPutRequest("500", type)), "500");
    assertThat(redis.call("GET", "num")).isEqualTo("500");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "500\n", " 500 \r\n", "9223372036854775807"})
  void setsAnyWholeNumber(String body) {
    assertNumber(put(body), body.strip());
    assertNumber(get("/stock"), body.strip());
  }

  @ParameterizedTest
  @CsvSource({
    "-1, negative",
    "1.5, not a whole number",
    "1e3, not a whole number",
    "5 0, not a whole number",
    "num=5, not a whole number",
    "٥, not a whole number",
    "'', empty",
    "'  ', empty",
    "9223372036854775808, larger than"
  })
  void rejectsInvalidStock(String body, String cause) {
    assertError(put(body), 400, cause);
    assertNumber(get("/stock"), "2");
  }

  @Test
  void rejectsOversizedBody() {
    assertError(put("1".repeat(20_000_000)), 400, "longer than 1024 bytes");
  }

  @Test
  void ifNoneMatchSetsOnlyMissingStock() {
    HttpRequest.Builder ifMissing = newPutRequest("7", FORM).header("If-None-Match", "*");
    assertError(send(ifMissing), 412, "already");
    redis.call("DEL", "num");
    assertNumber(send(ifMissing), "7");
  }

  @Test
  void missingKeyReadsAsZero() {
    redis.call("DEL", "num");
    assertNumber(get("/stock"), "0");
    assertError(get("/cut"), 409, "Sold out");
  }

  @Test
  void nonNumericKeyReturns500() {
    redis.call("SET", "num", "many");
    assertError(get("/stock"), 500, "does not hold a whole number");
    assertError(get("/cut"), 500, "does not hold a whole number");
    assertNumber(put("3"), "3");

    redis.call("DEL", "num");
    redis.call("RPUSH", "num", "1");
    assertError(get("/cut"), 500, "not a string");
  }

  @Test
  void lockTimeoutReturns503AfterThreeSeconds() {
    try (Baton otherClient = Baton.connect(redisUrl);
        Lease held = otherClient.acquire("stock", Duration.ofSeconds(10))) {
      long start = System.nanoTime();
      var restock = put("9");
      assertRetryable(get("/cut"), "has held it");
      assertThat(Duration.ofNanos(System.nanoTime() - start))
          .isGreaterThanOrEqualTo(Duration.ofSeconds(3));
      assertRetryable(restock, "has held it");
      held.ensureValid();
    }
    assertNumber(get("/stock"), "2");
  }

  @Test
  void higherFencingTokenRejectsSaleAndRestock() {
    redis.call("SET", "baton:fence:{num}", Long.toString((1L << 53) - 1));
    assertRetryable(get("/cut"), "a later holder");
    assertRetryable(put("9"), "a later holder");
    assertNumber(get("/stock"), "2");
  }

  @Test
  void unavailableStoreReturns503() {
    redis.suspend();
    try {
      var count = get("/stock");
      assertRetryable(get("/cut"), "No response");
      assertRetryable(count, "Redis failed");
    } finally {
      redis.resume();
    }
  }

  private static void assertNumber(
      CompletableFuture<HttpResponse<String>> response, String number) {
    assertText(response.join(), 200);
    assertThat(response.join().body()).isEqualTo(number);
  }

  private static void assertRetryable(
      CompletableFuture<HttpResponse<String>> response, String cause) {
    assertError(response, 503, cause);
    assertThat(response.join().headers().firstValueAsLong("Retry-After").orElse(0)).isPositive();
  }

  private static void assertError(
      CompletableFuture<HttpResponse<String>> response, int status, String cause) {
    assertText(response.join(), status);
    assertThat(response.join().body()).contains(cause);
  }

  private static void assertText(HttpResponse<String> response, int status) {
    assertThat(response.statusCode()).as(response.body()).isEqualTo(status);
    assertThat(response.headers().firstValue("Content-Type").orElse("")).startsWith("text/plain");
  }

  private static CompletableFuture<HttpResponse<String>> get(String path) {
    return send(newRequest(path));
  }

  private static CompletableFuture<HttpResponse<String>> put(String body) {
    return send(newPutRequest(body, FORM));
  }

  private static HttpRequest.Builder newPutRequest(String body, String type) {
    return newRequest("/stock").header("Content-Type", type).PUT(BodyPublishers.ofString(body));
  }

  private static HttpRequest.Builder newRequest(String path) {
    return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
        .timeout(Duration.ofSeconds(30));
  }

  private static CompletableFuture<HttpResponse<String>> send(HttpRequest.Builder request) {
    return HTTP.sendAsync(request.build(), BodyHandlers.ofString());
  }
}
