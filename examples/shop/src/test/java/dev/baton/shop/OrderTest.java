package dev.baton.shop;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.baton.Baton;
import dev.baton.Lease;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.core.JdbcTemplate;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.json.JsonMapper;

/** The cart, through HTTP, with Hibernate on H2. */
class OrderTest extends AbstractShopTest {
  private static final Duration TEST_TIMEOUT = Duration.ofSeconds(30);
  private static final Map<String, Integer> INITIAL_STOCK = Map.of("cup", 20, "pot", 20, "tea", 20);

  private final JdbcTemplate jdbc = shop.getBean(JdbcTemplate.class);

  @BeforeEach
  void restock() {
    jdbc.update("delete from order_line");
    INITIAL_STOCK.forEach((sku, stock) ->
        await()
            .pollDelay(Duration.ZERO)
            .atMost(TEST_TIMEOUT)
            .until(() -> send("PUT", "/products/" + sku, "" + stock).join().statusCode() == 204));
  }

  @Test
  void orderDeductsEachItemAndStoresItsLines() {
    HttpResponse<String> response = placeOrder("{\"tea\":2,\"cup\":20}").join();

    assertThat(response.statusCode()).as(response.body()).isEqualTo(201);
    assertThat(getStockBySku()).isEqualTo(Map.of("cup", 0, "pot", 20, "tea", 18));
    String id = JsonMapper.shared().readTree(response.body()).get("id").asString();
    assertThat(
            jdbc.queryForList(
                "select sku || quantity from order_line where order_id = ?", String.class, id))
        .containsExactlyInAnyOrder("tea2", "cup20");
  }

  @Test
  void overlappingCartsSellExactlyTheStock() {
    List<String> carts = List.of("{\"tea\":1,\"cup\":1}", "{\"pot\":1,\"tea\":1}");
    List<CompletableFuture<HttpResponse<String>>> responses =
        IntStream.range(0, 40).mapToObj(index -> placeOrder(carts.get(index % 2))).toList();

    assertThat(responses.stream().filter(response -> response.join().statusCode() == 201))
        .hasSize(20);
    assertThat(getStockBySku())
        .containsEntry("tea", 0)
        .allSatisfy((sku, stock) -> assertThat(stock + countOrdered(sku)).as(sku).isEqualTo(20));
  }

  @Test
  void orderAndRestockWaitForTheLockOfEachProduct() {
    Baton baton = shop.getBean(Baton.class);
    List<CompletableFuture<HttpResponse<String>>> blocked;
    try (Lease _ = baton.acquire("product:tea", TEST_TIMEOUT)) {
      assertThat(placeOrder("{\"pot\":1}").join().statusCode()).isEqualTo(201);
      blocked = List.of(placeOrder("{\"cup\":1,\"tea\":1}"), send("PUT", "/products/tea", "20"));
      await().atMost(TEST_TIMEOUT).until(() -> baton.snapshot().waiters().size() == 2);
    }
    assertThat(blocked).map(response -> response.join().statusCode()).containsExactly(201, 204);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          POST | /orders            | {"cup":1,"tea":21} | 409 | has 21 of tea, but the stock is 20
          POST | /orders            | {"cup":21,"tea":1} | 409 | has 21 of cup, but the stock is 20
          POST | /orders            | {"cup":1,"jam":1}  | 404 | No product has the SKU jam
          POST | /orders            | {}                 | 400 | 1 to 100 SKUs, but has 0
          POST | /orders            | {"Tea":1}          | 400 | The SKU "Tea" must be
          POST | /orders            | {"tea":-1}         | 400 | at least 1, but is -1
          POST | /orders            | {"tea":null}       | 400 | at least 1, but is null
          POST | /orders            | {"tea":1.5}        | 400 | must be JSON
          POST | /orders            | {"tea":4294967297} | 400 | must be JSON
          POST | /orders            | {"tea":1,"tea":2}  | 400 | no repeated key
          POST | /orders            | null               | 400 | must be JSON
          POST | /orders?lock=other | {"tea":1}          | 400 | none or baton, but is "other"
          PUT  | /products/tea      | -1                 | 400 | at least 0, but is -1
          PUT  | /products/tea      | null               | 400 | must be JSON
          PUT  | /products/Tea      | 1                  | 400 | The SKU "Tea" must be
          """)
  void rejectedRequestChangesNothing(
      String method, String path, String body, int status, String cause) {
    assertRejected(send(method, path, body).join(), status, cause);
    assertThat(getStockBySku()).isEqualTo(INITIAL_STOCK);
    assertThat(countOrdered("cup") + countOrdered("tea")).isZero();
  }

  @Test
  void cartWithTooManySkusIsRejected() {
    String cart =
        IntStream.range(0, 101)
            .mapToObj(index -> "\"sku-" + index + "\":1")
            .collect(joining(",", "{", "}"));
    assertRejected(placeOrder(cart).join(), 400, "but has 101");
  }

  @Test
  void failedInsertRollsBackTheStockAndNamesTheDatabase() {
    jdbc.execute("alter table order_line rename to hidden");
    try {
      assertRejected(placeOrder("{\"tea\":1}").join(), 503, "The database failed");
    } finally {
      jdbc.execute("alter table hidden rename to order_line");
    }
    assertThat(getStockBySku()).isEqualTo(INITIAL_STOCK);
  }

  private int countOrdered(String sku) {
    return jdbc.queryForObject(
        "select coalesce(sum(quantity), 0) from order_line where sku = ?", Integer.class, sku);
  }

  private static Map<String, Integer> getStockBySku() {
    String body = TestFile.send(TestFile.newRequest(port, "/products")).join().body();
    return JsonMapper.shared().readValue(body, new TypeReference<>() {});
  }

  private static CompletableFuture<HttpResponse<String>> placeOrder(String cart) {
    return send("POST", "/orders", cart);
  }

  private static CompletableFuture<HttpResponse<String>> send(
      String method, String path, String json) {
    return TestFile.send(
        TestFile.newRequest(port, path)
            .header("Content-Type", "application/json")
            .method(method, BodyPublishers.ofString(json)));
  }
}
