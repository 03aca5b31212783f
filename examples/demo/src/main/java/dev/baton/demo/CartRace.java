package dev.baton.demo;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** Places concurrent orders for two overlapping carts, each of which needs one {@code tea}. */
final class CartRace {
  static final int INITIAL_STOCK = 100;
  static final int BUYERS = 300;
  private static final int CONCURRENCY = 24;
  private static final List<String> SKUS = List.of("cup", "pot", "tea");
  private static final List<Map<String, Integer>> CARTS =
      List.of(Map.of("cup", 1, "tea", 1), Map.of("pot", 1, "tea", 1));

  /** {@code soldBySku} sums the carts that got a 201, and {@code stockBySku} is the final stock. */
  record Result(Map<String, Integer> soldBySku, Map<String, Integer> stockBySku) {
    boolean isOversold() {
      return soldBySku.values().stream().anyMatch(sold -> sold > INITIAL_STOCK);
    }

    List<String> findViolations() {
      List<String> violations = new ArrayList<>();
      for (String sku : SKUS) {
        int sold = soldBySku.getOrDefault(sku, 0);
        int stock = stockBySku.getOrDefault(sku, 0);
        if (sold > INITIAL_STOCK) {
          violations.add("oversold %s by %d".formatted(sku, sold - INITIAL_STOCK));
        } else if (sold + stock != INITIAL_STOCK) {
          violations.add(
              "%s has %d sold and %d in stock, which is not %d in total"
                  .formatted(sku, sold, stock, INITIAL_STOCK));
        }
      }
      if (stockBySku.getOrDefault("tea", 0) != 0) {
        violations.add("the stock of tea ended at " + stockBySku.get("tea") + ", not 0");
      }
      return violations;
    }

    String formatSummary() {
      return "  Sold: %s; stock left: %s."
          .formatted(new TreeMap<>(soldBySku), new TreeMap<>(stockBySku));
    }
  }

  private CartRace() {}

  static Result run(ShopClient shop, String lock) throws IOException, InterruptedException {
    for (String sku : SKUS) {
      shop.setProductStock(sku, INITIAL_STOCK);
    }
    List<Callable<Map<String, Integer>>> buyers =
        IntStream.range(0, BUYERS)
            .mapToObj(index -> CARTS.get(index % CARTS.size()))
            .<Callable<Map<String, Integer>>>map(
                cart -> () -> shop.placeOrder(lock, cart) ? cart : Map.of())
            .toList();
    Map<String, Integer> soldBySku = new TreeMap<>();
    try (ExecutorService buyerPool = Executors.newFixedThreadPool(CONCURRENCY)) {
      for (Future<Map<String, Integer>> order : buyerPool.invokeAll(buyers)) {
        order.get().forEach((sku, quantity) -> soldBySku.merge(sku, quantity, Integer::sum));
      }
    } catch (ExecutionException e) {
      throw new DemoException("An order failed: " + e.getMessage());
    }
    return new Result(soldBySku, shop.getStockBySku());
  }
}
