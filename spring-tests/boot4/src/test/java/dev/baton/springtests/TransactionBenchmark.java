package dev.baton.springtests;

import jakarta.persistence.EntityManagerFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Stream;
import org.hibernate.SessionFactory;
import org.springframework.transaction.annotation.Isolation;

/**
 * Measures what {@code @WithLock} costs inside a transaction, by the number of loaded entities. The
 * lock store is in memory, so the times leave out its round trips. Run it with {@code
 * scripts/bench-transactions}.
 */
public final class TransactionBenchmark {
  private static final Duration ROUND_DURATION = Duration.ofSeconds(1);
  private static final int JIT_ROUND_COUNT = 16;
  private static final int WARM_UP_ROUND_COUNT = 1;
  private static final int ROUND_COUNT = 3;

  private final JpaApplication app;

  private TransactionBenchmark(JpaApplication app) {
    this.app = app;
  }

  public static void main(String[] args) {
    System.out.println(
        "| Database | Loaded entities | Loading them, µs | `guardsDatabase = false`, µs | Default, µs |\n|---|---|---|---|---|");
    JpaApplication.getDatabases()
        .forEach(database -> {
          try (JpaApplication app = JpaApplication.get(database)) {
            app.context
                .getBean(EntityManagerFactory.class)
                .unwrap(SessionFactory.class)
                .getStatistics()
                .setStatisticsEnabled(false);
            app.reset(1);
            app.addProducts(3, 10_000);
            TransactionBenchmark benchmark = new TransactionBenchmark(app);
            for (int round = 0; round < JIT_ROUND_COUNT; round++) {
              benchmark.measureRound(round % 2 == 0 ? 10 : 1000);
            }
            for (int entityCount : new int[] {0, 10, 1000, 10_000}) {
              benchmark.printRow(database, entityCount);
            }
          }
        });
  }

  private void printRow(String database, int entityCount) {
    long[][] rounds =
        Stream.generate(() -> measureRound(entityCount))
            .limit(WARM_UP_ROUND_COUNT + ROUND_COUNT)
            .toList()
            .stream()
            .skip(WARM_UP_ROUND_COUNT)
            .toArray(long[][]::new);
    System.out.printf(
        Locale.ROOT,
        "| %s | %,d | %,d | %,d | %,d |%n",
        database,
        entityCount,
        getMedianMicros(rounds, 0),
        getMedianMicros(rounds, 1),
        getMedianMicros(rounds, 2));
  }

  /** Returns the mean nanoseconds of the query, of an exempt lock and of a default lock. */
  private long[] measureRound(int entityCount) {
    long[] totals = new long[3];
    int transactionCount = 0;
    for (long start = System.nanoTime();
        System.nanoTime() - start < ROUND_DURATION.toNanos();
        transactionCount++) {
      app.newTransaction(Isolation.READ_COMMITTED)
          .executeWithoutResult(_ -> {
            totals[0] +=
                measureNanos(() ->
                    app.entityManager
                        .createQuery("from Product where id <= :count", Product.class)
                        .setParameter("count", entityCount)
                        .getResultList());
            totals[1] += measureNanos(() -> app.products.callPartner(() -> {}));
            totals[2] += measureNanos(() -> app.products.runLocked(() -> {}));
          });
    }
    int divisor = transactionCount;
    return Arrays.stream(totals).map(total -> total / divisor).toArray();
  }

  private static long measureNanos(Runnable step) {
    long start = System.nanoTime();
    step.run();
    return System.nanoTime() - start;
  }

  private static long getMedianMicros(long[][] rounds, int column) {
    return Stream.of(rounds).mapToLong(round -> round[column]).sorted().toArray()[rounds.length / 2]
        / 1000;
  }
}
