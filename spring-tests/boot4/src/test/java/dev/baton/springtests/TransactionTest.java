package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.baton.JobRun.Outcome;
import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.TestStore;
import dev.baton.spring.CurrentLease;
import dev.baton.spring.RunOnce;
import dev.baton.spring.WithLock;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

@Timeout(90)
class TransactionTest {
  private static final TestStore STORE = TestStore.named("transactions");
  private static final String LOCK = "stock";

  @RegisterExtension
  static final StockDatabase APP =
      new StockDatabase(STORE, new TestApplication(Stock.class, Jobs.class)::on);

  private final Stock stock = APP.bean(Stock.class);
  private final JdbcTemplate jdbc = APP.bean(JdbcTemplate.class);
  private final TransactionTemplate caller = APP.bean(TransactionTemplate.class);

  static class Stock extends StockRepository {
    Stock(JdbcTemplate jdbc) {
      super(jdbc);
    }

    @WithLock(key = {"'till'", "'stock'"})
    @Transactional
    public void withTill(Runnable work) {
      work.run();
    }

    @WithLock(key = "'stock'", waitFor = "30s")
    public void locked(Runnable work) {
      work.run();
    }

    @WithLock(key = "'stock'", waitFor = "30s")
    @Transactional(propagation = Propagation.REQUIRES_NEW)
    public void inNewTransaction(Runnable work) {
      work.run();
    }
  }

  static class Jobs {
    volatile Runnable work;

    public void setWork(Runnable next) {
      work = next;
    }

    @RunOnce(name = "restock")
    @Scheduled(cron = "-")
    @WithLock(key = "'stock'")
    @Transactional
    public void restock() {
      work.run();
    }
  }

  @Test
  void jobCommitsBeforeItIsRecordedAndReleased() {
    List<Object> atCommit = new ArrayList<>();
    runJob(() ->
        afterCommit(() -> {
          atCommit.add(getLastOutcome());
          atCommit.add(LockAssertions.isFree(APP.observer(), "job:restock"));
        }));
    assertThat(atCommit).containsExactly(Outcome.STARTED, false);
    assertThat(getLastOutcome()).isEqualTo(Outcome.SUCCEEDED);
    assertThat(getSoldCount()).isEqualTo(1);
  }

  @Test
  void leaseLossInJobRollsBack() {
    runJob(() -> {
      STORE.loseLease("job:restock");
      LockAssertions.awaitInterrupt();
    });
    assertThat(getSoldCount()).isZero();
  }

  @Test
  void severalLocksAreHeldUntilCallerTransactionEnds() {
    caller.executeWithoutResult(transaction -> {
      stock.withTill(() -> stock.sell(() -> {}));
      assertThat(List.of(LOCK, "till"))
          .noneMatch(name -> LockAssertions.isFree(APP.observer(), name));
    });
    assertThat(getSoldCount()).isEqualTo(1);
  }

  @Test
  void lossOfOneOfSeveralLocksRollsBack() {
    assertRollsBack(() ->
        stock.withTill(() -> {
          jdbc.update("update stock set sold = 1");
          LockAssertions.loseLease(STORE, CurrentLease.get().of("till"));
        }));
  }

  @Test
  void lockOfTransactionalMethodIsHeldUntilAfterCommit() {
    AtomicBoolean freeAtCommit = new AtomicBoolean(true);
    stock.sell(
        () -> afterCommit(() -> freeAtCommit.set(LockAssertions.isFree(APP.observer(), LOCK))));
    assertThat(freeAtCommit).isFalse();
    assertThat(getSoldCount()).isEqualTo(1);
  }

  @Test
  void lockIsHeldAndReentrantUntilCallerTransactionEnds() {
    caller.executeWithoutResult(transaction -> {
      stock.sell(() -> {});
      assertThat(LockAssertions.isFree(APP.observer(), LOCK)).isFalse();
      stock.sell(() -> {});
    });
    assertThat(getSoldCount()).isEqualTo(2);
  }

  @Test
  void callerRollbackReleasesLock() {
    caller.executeWithoutResult(transaction -> {
      stock.sell(() -> {});
      transaction.setRollbackOnly();
      assertThat(LockAssertions.isFree(APP.observer(), LOCK)).isFalse();
    });
    assertThat(getSoldCount()).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void concurrentSalesWithOrWithoutCallerTransactionLoseNoUpdate(boolean inCallersTransaction) {
    Runnable sale = () -> stock.sell(() -> {});
    Runnable buyer =
        () -> {
          for (int i = 0; i < 25; i++) {
            if (inCallersTransaction) {
              caller.executeWithoutResult(transaction -> sale.run());
            } else {
              sale.run();
            }
          }
        };
    Stream.generate(() -> CompletableFuture.runAsync(buyer, task -> new Thread(task).start()))
        .limit(4)
        .toList()
        .forEach(CompletableFuture::join);
    assertThat(getSoldCount()).isEqualTo(100);
  }

  @Test
  void leaseLossBeforeCommitRollsBack() {
    assertRollsBack(() -> stock.sell(TransactionTest::loseCurrentLease));
  }

  @Test
  void leaseLossInBeforeCommitCallbackRollsBack() {
    TransactionSynchronization slowListener =
        new TransactionSynchronization() {
          @Override
          public void beforeCommit(boolean readOnly) {
            loseCurrentLease();
          }
        };
    assertRollsBack(() ->
        stock.sell(() -> TransactionSynchronizationManager.registerSynchronization(slowListener)));
  }

  @Test
  void leaseLossBetweenMethodAndCallerCommitRollsBack() {
    AtomicReference<Lease> lease = new AtomicReference<>();
    assertRollsBack(() ->
        caller.executeWithoutResult(transaction -> {
          stock.sell(() -> lease.set(CurrentLease.get()));
          LockAssertions.loseLease(STORE, lease.get());
        }));
  }

  @Test
  void leaseLossRollsBackTransactionStartedUnderLock() {
    assertRollsBack(
        () -> stock.locked(() -> caller.executeWithoutResult(transaction -> sellAndLose())));
  }

  @Test
  void leaseLossRollsBackRequiresNewTransaction() {
    assertRollsBack(() ->
        caller.executeWithoutResult(transaction -> stock.inNewTransaction(this::sellAndLose)));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void leaseLossAfterCommitKeepsResultAndIsLoggedAndCounted(boolean inCallersTransaction) {
    var losses = APP.bean(MeterRegistry.class).get("baton.losses").counter();
    double before = losses.count();
    var logger = (ch.qos.logback.classic.Logger) LoggerFactory.getLogger("dev.baton");
    ListAppender<ILoggingEvent> log = new ListAppender<>();
    log.list = new CopyOnWriteArrayList<>();
    log.start();
    AtomicReference<Lease> lease = new AtomicReference<>();
    logger.addAppender(log);
    Runnable sale =
        () ->
            stock.sell(() -> {
              lease.set(CurrentLease.get());
              afterCommit(() -> LockAssertions.loseLease(STORE, lease.get()));
            });

    if (inCallersTransaction) {
      caller.executeWithoutResult(transaction -> sale.run());
    } else {
      sale.run();
    }

    assertThat(getSoldCount()).isEqualTo(1);
    LockAssertions.waitUntil(() ->
        log.list.stream()
            .anyMatch(event -> event.getFormattedMessage().startsWith(lease.get() + " was lost")));
    logger.detachAppender(log);
    LockAssertions.waitUntil(() -> losses.count() > before);
  }

  private void runJob(Runnable afterItsWrite) {
    Jobs jobs = APP.bean(Jobs.class);
    jobs.setWork(() -> {
      jdbc.update("update stock set sold = 1");
      afterItsWrite.run();
    });
    jobs.restock();
  }

  private static Outcome getLastOutcome() {
    return APP.observer().lastRun("restock").orElseThrow().outcome();
  }

  private void sellAndLose() {
    jdbc.update("update stock set sold = 1");
    loseCurrentLease();
  }

  private void assertRollsBack(Runnable sale) {
    Throwable failure = catchThrowable(sale::run);
    assertThat(getSoldCount()).isZero();
    assertThat(failure).isInstanceOf(LockLostException.class);
  }

  private int getSoldCount() {
    return jdbc.queryForObject("select sold from stock", Integer.class);
  }

  private static void loseCurrentLease() {
    LockAssertions.loseLease(STORE, CurrentLease.get());
  }

  private static void afterCommit(Runnable action) {
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void afterCommit() {
            action.run();
          }
        });
  }
}
