package dev.baton.demo;

import java.io.IOException;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Sets the stock, then runs concurrent buyers. Each retries until it gets a 200 or a 409. */
final class Sale {
  private static final Duration TIMEOUT = Duration.ofMinutes(3);

  /** {@code workMillis} is the time that a node spends between reading the stock and writing it. */
  record Config(String lock, int items, int buyers, int concurrency, int workMillis) {}

  /**
   * A snapshot for the page.
   *
   * @param idleMillis the time since a request last got a final response
   * @param retryReason the body of the latest 503 in that time
   */
  record Progress(
      Config config,
      boolean running,
      boolean restocked,
      boolean stopped,
      boolean redisRestarted,
      int sold,
      int soldOutResponses,
      int unavailableResponses,
      int lostResponses,
      long idleMillis,
      @Nullable String retryReason,
      @Nullable String failure) {}

  private final ShopClient shop;
  private final Config config;
  private final Thread coordinator = Thread.ofVirtual().unstarted(this::restockAndRunBuyers);
  private final Queue<Long> stockAfterEachSale = new ConcurrentLinkedQueue<>();
  private final AtomicInteger soldOutResponses = new AtomicInteger();
  private final AtomicInteger lostResponses = new AtomicInteger();
  private final AtomicInteger unavailableResponses = new AtomicInteger();
  private volatile boolean restocked;
  private volatile boolean stopped;
  private volatile boolean redisRestarted;
  private volatile long lastProgressNanos = System.nanoTime();
  private volatile @Nullable String retryReason;
  private volatile @Nullable String failure;

  private Sale(ShopClient shop, Config config) {
    this.shop = shop;
    this.config = config;
  }

  static Sale start(ShopClient shop, Config config) {
    Sale sale = new Sale(shop, config);
    sale.coordinator.start();
    return sale;
  }

  /** Sends no more requests. Those in flight still count. */
  void stop() {
    stopped = true;
  }

  /** Records that Redis is restarted empty during or after this sale. */
  void markRedisRestarted() {
    redisRestarted = true;
  }

  Progress getProgress() {
    // isAlive is read first, so the counts of a finished sale are final.
    return new Progress(
        config,
        coordinator.isAlive(),
        restocked,
        stopped,
        redisRestarted,
        getSoldCount(),
        soldOutResponses.get(),
        unavailableResponses.get(),
        lostResponses.get(),
        Duration.ofNanos(System.nanoTime() - lastProgressNanos).toMillis(),
        retryReason,
        failure);
  }

  int getSoldCount() {
    return stockAfterEachSale.size();
  }

  /** Whether the sale is running and no buyer has had a 409. */
  boolean isSelling() {
    return soldOutResponses.get() == 0 && coordinator.isAlive();
  }

  SaleResult awaitResult() throws IOException, InterruptedException {
    if (!coordinator.join(TIMEOUT)) {
      stop();
      throw new DemoException("The sale did not end within " + TIMEOUT.toMinutes() + " minutes.");
    }
    if (failure != null) {
      throw new DemoException(failure);
    }
    return new SaleResult(
        config.items(),
        List.copyOf(stockAfterEachSale),
        soldOutResponses.get(),
        unavailableResponses.get(),
        lostResponses.get(),
        shop.getStock());
  }

  private void restockAndRunBuyers() {
    runOrFail(this::restock);
    try (ExecutorService buyerPool = Executors.newFixedThreadPool(config.concurrency())) {
      for (int i = 0; i < config.buyers(); i++) {
        buyerPool.execute(() -> runOrFail(this::buyItem));
      }
    }
  }

  private void restock() throws InterruptedException {
    // A restock buys nothing, so its lost responses are not counted.
    sendWithRetries(() -> shop.setStock(config.items()), new AtomicInteger())
        .ifPresent(response -> {
          if (response.statusCode() != 200) {
            throw ShopClient.newUnexpectedStatusException(response);
          }
          restocked = true;
        });
  }

  private void buyItem() throws InterruptedException {
    sendWithRetries(() -> shop.buyItem(config.lock(), config.workMillis()), lostResponses)
        .ifPresent(response -> {
          switch (response.statusCode()) {
            case 200 -> stockAfterEachSale.add(Long.parseLong(response.body()));
            case 409 -> soldOutResponses.incrementAndGet();
            default -> throw ShopClient.newUnexpectedStatusException(response);
          }
        });
  }

  /** Returns the first response other than a 502 or 503, or empty once the sale is stopped. */
  private Optional<HttpResponse<String>> sendWithRetries(Request request, AtomicInteger lostCount)
      throws InterruptedException {
    while (!stopped) {
      HttpResponse<String> response;
      try {
        response = request.send();
      } catch (IOException _) {
        lostCount.incrementAndGet();
        Thread.sleep(100);
        continue;
      }
      switch (response.statusCode()) {
        case 502 -> lostCount.incrementAndGet(); // The proxy's connection to the node broke.
        case 503 -> {
          unavailableResponses.incrementAndGet();
          retryReason = response.body().strip();
          ShopClient.sleepForRetryAfter(response);
        }
        default -> {
          lastProgressNanos = System.nanoTime();
          retryReason = null;
          return Optional.of(response);
        }
      }
    }
    return Optional.empty();
  }

  private void runOrFail(Step step) {
    try {
      step.run();
    } catch (InterruptedException | RuntimeException e) {
      failure = "The sale failed. " + e.getMessage();
      stop();
    }
  }

  private interface Step {
    void run() throws InterruptedException;
  }

  private interface Request {
    HttpResponse<String> send() throws IOException, InterruptedException;
  }
}
