package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.LockTimeoutException;
import dev.baton.TestStore;
import dev.baton.spring.CurrentLease;
import dev.baton.spring.WithLock;
import dev.baton.testkit.PostgresServer;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

@Timeout(90)
class ReactiveTransactionTest {
  private static final TestStore STORE = TestStore.named("reactive-transactions");
  private static final String LOCK = "stock";

  @RegisterExtension
  static final StockDatabase APP =
      new StockDatabase(STORE, ReactiveTransactionTest::createApplication);

  private static DatabaseClient database;

  private final Stock stock = APP.bean(Stock.class);
  private final TransactionalOperator caller =
      TransactionalOperator.create(APP.bean(R2dbcTransactionManager.class));
  private final Mono<Boolean> isFree =
      runBlocking(() -> LockAssertions.isFree(APP.observer(), LOCK));

  static class Stock {
    @WithLock(key = "'stock'", waitFor = "30s")
    public Mono<Lease> sell() {
      return recordSale().thenReturn(CurrentLease.get());
    }

    @WithLock(key = "'stock'", waitFor = "30s")
    @Transactional
    public Flux<Long> sellTwo() {
      return Flux.concat(recordSale(), recordSale());
    }

    @WithLock(key = "'stock'", waitFor = "30s")
    @Transactional
    public Mono<String> lockInContext() {
      return Mono.deferContextual(context -> Mono.just(context.get(Lease.class).name()));
    }

    @WithLock(key = "#names", waitFor = "100ms")
    public Mono<Lease> write(String... names) {
      return Mono.just(CurrentLease.get());
    }

    @WithLock(key = "'partner'", guardsDatabase = false)
    public Mono<String> callPartner() {
      return Mono.just("called");
    }

    @WithLock(key = "'stock'", read = true)
    public Mono<Lease> read() {
      return Mono.just(CurrentLease.get());
    }

    @WithLock(key = "'stock'", waitFor = "100ms")
    public <T> Mono<T> withShortWait(Mono<T> work) {
      return work;
    }
  }

  private static TestApplication createApplication(PostgresServer postgres) {
    ConnectionFactory connections =
        ConnectionFactories.get(
            postgres.jdbcUrl().replaceFirst("jdbc:(.*//)(.*)\\?user=(.*)", "r2dbc:$1$3@$2"));
    database = DatabaseClient.create(connections);
    return new TestApplication(Stock.class).bean(new R2dbcTransactionManager(connections));
  }

  @Test
  void lockInsideARepeatableReadTransactionIsRefused() {
    DefaultTransactionDefinition definition = new DefaultTransactionDefinition();
    definition.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
    TransactionalOperator repeatableRead =
        TransactionalOperator.create(APP.bean(R2dbcTransactionManager.class), definition);

    assertThatIllegalStateException()
        .isThrownBy(repeatableRead.transactional(stock.sell())::block)
        .withMessageContainingAll("Stock.sell", "REPEATABLE READ", "READ COMMITTED");
    assertThat(repeatableRead.transactional(stock.callPartner()).block()).isEqualTo("called");
  }

  @Test
  void callsWithCommonNameInOneTransactionShareItsLease() {
    var seen =
        commit(
            stock
                .sell()
                .zipWhen(first -> stock.write("till", LOCK))
                .flatMap(leases ->
                    runBlocking(() -> {
                      assertThat(List.of(LOCK, "till"))
                          .noneMatch(name -> LockAssertions.isFree(APP.observer(), name));
                      return leases;
                    })));
    assertThat(seen.getT2().names()).containsExactly(LOCK, "till");
    assertThat(seen.getT2().of(LOCK).token()).isEqualTo(seen.getT1().token());
  }

  @Test
  void timedOutCallReleasesAllItsNames() {
    try (Lease elsewhere = STORE.holdElsewhere("till")) {
      Mono<Boolean> freeAfterwards =
          stock
              .write(LOCK, elsewhere.name())
              .thenReturn(false)
              .onErrorResume(LockTimeoutException.class, busy -> isFree);
      assertThat(commit(freeAfterwards)).isTrue();
    }
  }

  @Test
  void lossOfOneOfSeveralLocksRollsBack() {
    Mono<Lease> both = stock.write(LOCK, "till").delayUntil(lease -> recordSale());
    assertThatThrownBy(() -> commit(both.flatMap(lease -> loseLease(lease.of("till")))))
        .isInstanceOf(LockLostException.class);
    assertThat(getSoldCount().block()).isZero();
  }

  @Test
  void transactionAllowsReadAfterWriteAndRefusesUpgrade() {
    var leases = commit(stock.sell().zipWhen(first -> stock.read()));
    assertThat(leases.getT2().token()).isEqualTo(leases.getT1().token());
    assertThatThrownBy(() -> commit(stock.read().then(stock.sell())))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContainingAll("Stock.sell", "for reading");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void lockOfMonoOrFluxIsHeldUntilCallerCommits(boolean flux) {
    CompletableFuture<Boolean> freeAtCommit = new CompletableFuture<>();
    Mono<Void> sale = flux ? stock.sellTwo().then() : stock.sell().then();
    commit(afterCommit(isFree.doOnNext(freeAtCommit::complete)).then(sale));
    assertThat(freeAtCommit).isCompletedWithValue(false);
    assertThat(getSoldCount().block()).isEqualTo(flux ? 2 : 1);
  }

  @Test
  void secondCallInSameTransactionReusesLease() {
    var leases = commit(stock.sell().zipWhen(first -> stock.sell()));
    assertThat(leases.getT2().token()).isEqualTo(leases.getT1().token());
    assertThat(getSoldCount().block()).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({"1,20", "8,1", "4,5"})
  void concurrentSalesWithinAndAcrossTransactionsLoseNoUpdate(int transactions, int salesInEach) {
    Mono<Void> sales =
        Flux.range(0, salesInEach)
            .flatMap(sale -> stock.sell().subscribeOn(Schedulers.parallel()))
            .then();
    Flux.range(0, transactions).flatMap(buyer -> caller.transactional(sales)).blockLast();
    assertThat(getSoldCount().block()).isEqualTo(transactions * salesInEach);
  }

  @Test
  void callTimesOutWhileAnotherCallOfItsTransactionRuns() {
    Mono<String> nested = stock.withShortWait(stock.withShortWait(Mono.just("ran")));
    assertThatThrownBy(() -> commit(stock.sell().then(nested)))
        .isInstanceOf(LockTimeoutException.class)
        .hasMessageContaining("same transaction");
  }

  @Test
  void transactionalMethodFindsLeaseInReactorContext() {
    assertThat(stock.lockInContext().block()).isEqualTo(LOCK);
  }

  @Test
  void transactionAcquiresAgainAfterTimeout() {
    Lease elsewhere = STORE.holdElsewhere(LOCK);
    commit(
        stock
            .withShortWait(Mono.error(new AssertionError("ran without the lock")))
            .onErrorResume(LockTimeoutException.class, busy -> runBlocking(elsewhere::release))
            .then(stock.sell()));
    assertThat(getSoldCount().block()).isEqualTo(1);
  }

  @Test
  void failedMethodKeepsLockUntilCallerRollsBack() {
    Mono<Object> failing = stock.withShortWait(Mono.error(new IllegalStateException("sold out")));
    Mono<Object> checked =
        failing.onErrorResume(failure ->
            isFree.doOnNext(free -> assertThat(free).isFalse()).then(Mono.error(failure)));
    assertThatThrownBy(() -> commit(stock.sell().then(checked))).hasMessage("sold out");
    assertThat(getSoldCount().block()).isZero();
  }

  @Test
  void cancellingTransactionReleasesLock() {
    CompletableFuture<Lease> held = new CompletableFuture<>();
    Disposable running =
        caller.transactional(stock.sell().doOnNext(held::complete).then(Mono.never())).subscribe();
    LockAssertions.waitUntil(held::isDone);
    assertThat(isFree.block()).isFalse();
    running.dispose();
    LockAssertions.awaitFree(APP.observer(), LOCK);
    assertThat(getSoldCount().block()).isZero();
  }

  @Test
  void callCancelledWhileWaitingLeavesQueue() {
    Baton baton = APP.bean(Baton.class);
    Lease elsewhere = STORE.holdElsewhere(LOCK);
    commit(
        stock
            .sell()
            .takeUntilOther(waitUntil(() -> !baton.snapshot().waiters().isEmpty()))
            .then(waitUntil(() -> baton.snapshot().waiters().isEmpty())));
    elsewhere.close();
    assertThat(getSoldCount().block()).isZero();
  }

  @Test
  void leaseLossBetweenMethodAndCallerCommitRollsBack() {
    assertThatThrownBy(() -> commit(stock.sell().flatMap(ReactiveTransactionTest::loseLease)))
        .isInstanceOf(LockLostException.class);
    assertThat(getSoldCount().block()).isZero();
  }

  @Test
  void leaseLossAfterCallerCommitKeepsResult() {
    commit(stock.sell().flatMap(lease -> afterCommit(loseLease(lease))));
    assertThat(getSoldCount().block()).isEqualTo(1);
  }

  private <T> T commit(Mono<T> work) {
    return caller.transactional(work).block();
  }

  private static Mono<Integer> getSoldCount() {
    return database.sql("select sold from stock").mapValue(Integer.class).one();
  }

  private static Mono<Long> recordSale() {
    return getSoldCount()
        .flatMap(sold ->
            database.sql("update stock set sold = $1").bind(0, sold + 1).fetch().rowsUpdated());
  }

  private static Mono<Boolean> loseLease(Lease lease) {
    return runBlocking(() -> {
      LockAssertions.loseLease(STORE, lease);
      return true;
    });
  }

  private static Mono<Boolean> waitUntil(Callable<Boolean> condition) {
    return runBlocking(() -> {
      LockAssertions.waitUntil(condition);
      return true;
    });
  }

  private static <T> Mono<T> runBlocking(Callable<T> work) {
    return Mono.fromCallable(work).subscribeOn(Schedulers.boundedElastic());
  }

  private static Mono<Void> afterCommit(Mono<?> action) {
    TransactionSynchronization callback =
        new TransactionSynchronization() {
          @Override
          public Mono<Void> afterCommit() {
            return action.then();
          }
        };
    return TransactionSynchronizationManager.forCurrentTransaction()
        .doOnNext(transaction -> transaction.registerSynchronization(callback))
        .then();
  }
}
