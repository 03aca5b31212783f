package dev.baton.springtests;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.spring.NonTransactionalBaton;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.transaction.annotation.Isolation;

/** 150 purchases of 100 items, 8 at a time, through Spring MVC. */
@ParameterizedClass
@MethodSource("dev.baton.springtests.JpaApplication#getDatabases")
@ExtendWith(JpaApplication.Cleanup.class)
@Timeout(180)
class OversellRaceTest {
  private static final int STOCK = 100;
  private static final int PURCHASE_COUNT = 150;

  private final JpaApplication app;
  private final ProductService products;

  OversellRaceTest(String database) {
    app = JpaApplication.get(database);
    products = app.products;
    app.reset(STOCK);
  }

  @Test
  void entityLoadedByTheRequestIsCurrentWhenFoundAgain() {
    assertSellsExactlyTheStock(() -> products.find(1) != null && products.sellById(1));
  }

  @Test
  void entityLoadedByTheRequestIsCurrentAsAnArgument() {
    assertSellsExactlyTheStock(() -> products.sellEntity(products.find(1)));
  }

  @Test
  void entityLoadedByTheRequestIsCurrentInANewTransaction() {
    assertSellsExactlyTheStock(() -> products.find(1) != null && products.sellInNewTransaction(1));
  }

  @Test
  void entityLoadedByTheRequestIsCurrentInAMethodThatReturnsAStage() {
    assertSellsExactlyTheStock(() -> products.find(1) != null && products.sellInStage(1).join());
  }

  @Test
  void unflushedChangeOfTheOuterTransactionDoesNotWriteTheStaleQuantity() {
    AtomicInteger purchaseCount = new AtomicInteger();
    assertSellsExactlyTheStock(
        inTransaction(
            Isolation.READ_COMMITTED,
            () -> {
              Product product = products.find(1);
              if (purchaseCount.incrementAndGet() == STOCK / 2) {
                product.note = "halfway";
              }
              return products.sellEntity(product);
            }));
    assertThat(app.otherNode.queryForObject("select note from product where id = 1", String.class))
        .isEqualTo("halfway");
  }

  @ParameterizedTest
  @EnumSource(names = {"DEFAULT", "READ_COMMITTED", "REPEATABLE_READ"})
  void outerTransactionThatHasReadSellsTheStockOrIsRefused(Isolation isolation) {
    BooleanSupplier purchase =
        inTransaction(
            isolation,
            () ->
                app.jdbc.queryForObject("select count(*) from supplier", Integer.class) > 0
                    && products.sellWithJdbc(1));
    if (app.hasSnapshotsAt(isolation)) {
      assertIsRefused(purchase, "@WithLock on dev.baton.springtests.ProductService.sellWithJdbc");
    } else {
      assertSellsExactlyTheStock(purchase);
    }
  }

  @Test
  void secondLockOfACartIsRefusedUnderRepeatableRead() {
    assertIsRefused(
        inTransaction(
            Isolation.REPEATABLE_READ, () -> products.sellById(1) && products.sellById(2)),
        "ProductService.sellById");
  }

  @Test
  void cartUnderOneOuterLockSellsTheStock() {
    assertSellsExactlyTheStock(() ->
        products.runWithCartLocked(
            List.of(2L, 1L), () -> products.sellById(1) && products.sellWithJdbc(2)));
    assertThat(app.getQuantity(2)).isZero();
  }

  @Test
  void transactionWithoutAStatementSellsTheStockUnderRepeatableRead() {
    assertSellsExactlyTheStock(
        inTransaction(Isolation.REPEATABLE_READ, () -> products.sellById(1)));
  }

  @Test
  void newTransactionSellsTheStockAlongsideAnOuterSnapshot() {
    assertSellsExactlyTheStock(
        inTransaction(
            Isolation.REPEATABLE_READ,
            () -> products.find(1) != null && products.sellInNewTransaction(1)));
  }

  @Test
  void newTransactionThatGetsAnEntityOfTheOuterSnapshotIsRefused() {
    assertIsRefused(
        inTransaction(
            Isolation.REPEATABLE_READ, () -> products.sellEntityInNewTransaction(products.find(1))),
        "ProductService.sellEntityInNewTransaction");
  }

  @ParameterizedTest
  @EnumSource(names = {"WITH_LOCK", "ACQUIRE", "LOCK", "JOIN"})
  void batonBeanInsideATransactionSellsTheStock(BlockingCall call) {
    assertSellsExactlyTheStock(() -> {
      Product product = products.find(1);
      return inTransaction(
              Isolation.DEFAULT,
              () -> call.run(app.baton, "product:1", () -> products.decrement(product)))
          .getAsBoolean();
    });
  }

  /** Shows that the race is able to oversell. */
  @Test
  void lockThatIgnoresTheTransactionOversells() {
    Baton baton = NonTransactionalBaton.of(app.baton);
    Map<String, Long> results =
        race(
            inTransaction(
                Isolation.DEFAULT,
                () -> {
                  Product product = products.find(1);
                  return BlockingCall.WITH_LOCK.run(
                      baton, "product:1", () -> products.decrement(product));
                }));
    assertThat(results.get("sold")).isGreaterThan(STOCK);
  }

  private BooleanSupplier inTransaction(Isolation isolation, BooleanSupplier purchase) {
    return () -> app.newTransaction(isolation).execute(_ -> purchase.getAsBoolean());
  }

  private void assertSellsExactlyTheStock(BooleanSupplier purchase) {
    assertThat(race(purchase)).isEqualTo(Map.of("sold", 100L, "sold out", 50L));
    assertThat(app.getQuantity(1)).isZero();
    assertThat(app.baton.snapshot().holders()).isEmpty();
  }

  private void assertIsRefused(BooleanSupplier purchase, String method) {
    assertThat(race(purchase).keySet())
        .singleElement()
        .asString()
        .contains(
            method,
            "REPEATABLE READ",
            "READ COMMITTED",
            "one outer lock",
            "guardsDatabase = false");
    assertThat(app.getQuantity(1)).isEqualTo(STOCK);
  }

  /** Counts the responses by their text. */
  private Map<String, Long> race(BooleanSupplier purchase) {
    app.context.getBean(PurchaseController.class).purchase = purchase;
    try (ExecutorService buyers = Executors.newFixedThreadPool(8)) {
      return Stream.generate(() ->
              CompletableFuture.supplyAsync(
                  () -> Http.send("POST", app.port, "/purchase").join().body(), buyers))
          .limit(PURCHASE_COUNT)
          .toList()
          .stream()
          .map(CompletableFuture::join)
          .collect(groupingBy(identity(), counting()));
    }
  }
}
