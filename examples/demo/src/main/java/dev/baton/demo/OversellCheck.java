package dev.baton.demo;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Runs the cart race and the flash sale, each with no lock and then with Baton. */
final class OversellCheck {
  static final int ITEMS = 500;
  private static final int BUYERS = 2000;
  private static final int CONCURRENCY = 48;
  private static final int SALES_BEFORE_KILL = 25;
  private static final Duration KILL_TIMEOUT = Duration.ofMinutes(1);

  private final Cluster cluster;
  private final ShopClient shop;
  private final List<String> failures = new ArrayList<>();

  OversellCheck(Cluster cluster) {
    this.cluster = cluster;
    this.shop = cluster.getClient();
  }

  /** Returns whether both races oversold with no lock, and sold exactly the stock with Baton. */
  boolean run() throws IOException, InterruptedException {
    checkCarts();
    checkFlashSale();
    System.out.println(
        failures.isEmpty()
            ? "\nPASS: both races oversold with no lock, and sold out exactly with Baton."
            : "\nFAIL: " + String.join("; ", failures) + ".");
    return failures.isEmpty();
  }

  private void checkCarts() throws IOException, InterruptedException {
    CartRace.Result unlocked = raceCarts("none");
    reportUnlocked("cart race", unlocked.isOversold(), unlocked.findViolations());
    failures.addAll(raceCarts("baton").findViolations());
  }

  private CartRace.Result raceCarts(String lock) throws IOException, InterruptedException {
    System.out.printf(
        "%nJPA carts, lock=%s: %d buyers, %d of each product.%n",
        lock, CartRace.BUYERS, CartRace.INITIAL_STOCK);
    CartRace.Result result = CartRace.run(shop, lock);
    System.out.println(result.formatSummary());
    return result;
  }

  private void checkFlashSale() throws IOException, InterruptedException {
    SaleResult unlocked = startSale("none").awaitResult();
    System.out.println(unlocked.formatSummary());
    reportUnlocked("flash sale", unlocked.isOversold(), unlocked.findViolations());

    Sale sale = startSale("baton");
    if (!killHolderDuring(sale)) {
      failures.add("no node was killed while it held the lock, so the run is inconclusive");
    }
    SaleResult locked = sale.awaitResult();
    System.out.println(locked.formatSummary());
    failures.addAll(locked.findViolations());
  }

  private void reportUnlocked(String race, boolean oversold, List<String> violations) {
    violations.forEach(violation -> System.out.println("  Wrong: " + violation + "."));
    if (!oversold) {
      failures.add("the " + race + " did not oversell with no lock, so the run is inconclusive");
    }
  }

  private Sale startSale(String lock) {
    System.out.printf("%nFlash sale, lock=%s: %d buyers, %d items.%n", lock, BUYERS, ITEMS);
    return Sale.start(shop, new Sale.Config(lock, ITEMS, BUYERS, CONCURRENCY, 0));
  }

  private boolean killHolderDuring(Sale sale) throws InterruptedException {
    HolderLocator holderLocator = cluster.getHolderLocator();
    Instant deadline = Instant.now().plus(KILL_TIMEOUT);
    while (sale.isSelling() && Instant.now().isBefore(deadline)) {
      Optional<ShopNode> holder =
          sale.getSoldCount() < SALES_BEFORE_KILL
              ? Optional.empty()
              : holderLocator.suspendHolder();
      if (holder.isEmpty()) {
        Thread.sleep(1);
        continue;
      }
      ShopNode node = holder.get();
      node.kill();
      System.out.printf("  Killed %s after %d sales.%n", node, sale.getSoldCount());
      // No live node holds the lock for half a lease without a sale.
      boolean diedHolding = holderLocator.isLockStuckFor(cluster.getConfig().lease().dividedBy(2));
      if (diedHolding) {
        System.out.println("  It died holding the lock, which is released when its lease expires.");
      }
      return diedHolding && sale.isSelling();
    }
    return false;
  }
}
