package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.JobRun;
import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.LockTimeoutException;
import dev.baton.Locker;
import dev.baton.TestStore;
import dev.baton.Tick;
import java.time.Duration;
import java.util.EnumSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The blocking locks of the {@link Baton} bean, in and around transactions. */
@Timeout(90)
class BatonBeanTest {
  private static final TestStore STORE = TestStore.named("baton-bean");
  private static final String LOCK = "stock";

  @RegisterExtension
  static final StockDatabase APP =
      new StockDatabase(
          STORE,
          new TestApplication(StockRepository.class, OwnClient.class).withoutRedisClient()::on);

  private final Baton baton = APP.bean(Baton.class);
  private final StockRepository repository = APP.bean(StockRepository.class);
  private final JdbcTemplate jdbc = APP.bean(JdbcTemplate.class);
  private final TransactionTemplate transaction = APP.bean(TransactionTemplate.class);

  /** The rules hold for a client that the application defines, as for the starter's. */
  static class OwnClient {
    @Bean
    Baton baton() {
      return Baton.connect(STORE.url());
    }
  }

  @ParameterizedTest
  @EnumSource
  void releaseInTransactionIsDeferredAndEveryMethodCanReacquire(BlockingCall first) {
    transaction.executeWithoutResult(_ -> {
      first.run(baton, LOCK, () -> true);
      assertThat(isFree()).isFalse();
      for (BlockingCall next : EnumSet.complementOf(EnumSet.of(BlockingCall.JOIN))) {
        assertThat(next.run(baton, LOCK, () -> true)).isTrue();
      }
      repository.sell(() -> {});
      assertThat(isFree()).isFalse();
    });
    assertThat(isFree()).isTrue();
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "JOIN")
  void releaseInTransactionIsDeferredForLockAcquiredBeforeIt(BlockingCall call) {
    Runnable release = call.acquire(baton, LOCK);
    transaction.executeWithoutResult(_ -> {
      release.run();
      assertThat(isFree()).isFalse();
      repository.sell(() -> {});
    });
    assertThat(isFree()).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void openLeaseStaysHeldAfterTransaction(BlockingCall call) {
    Runnable release = transaction.execute(_ -> call.acquire(baton, LOCK));
    assertThat(isFree()).isFalse();
    release.run();
    assertThat(isFree()).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void lossAfterTheDeferredReleaseRollsBack(BlockingCall call) {
    assertThatThrownBy(() ->
            transaction.executeWithoutResult(_ -> {
              call.run(baton, LOCK, () -> jdbc.update("update stock set sold = 1") == 1);
              STORE.loseLease(LOCK);
              LockAssertions.awaitFree(APP.observer(), LOCK);
            }))
        .isInstanceOf(LockLostException.class);
    assertThat(jdbc.queryForObject("select sold from stock", Integer.class)).isZero();
  }

  @Test
  void closeFromAnotherThreadIsDeferredUntilTransactionEnds() {
    transaction.executeWithoutResult(_ -> {
      Lease lease = baton.acquire(LOCK, Duration.ZERO);
      CompletableFuture.runAsync(lease::close).join();
      assertThat(lease.isValid()).isFalse();
      assertThat(lease.release()).isFalse();
      assertThat(isFree()).isFalse();
    });
  }

  @Test
  void openLeaseIsNotReentrant() {
    transaction.executeWithoutResult(_ -> {
      try (Lease _ = baton.acquire(LOCK, Duration.ZERO)) {
        assertThat(baton.tryAcquire(LOCK)).isEmpty();
        assertThat(baton.lock(LOCK).tryLock()).isFalse();
        assertThatThrownBy(() -> baton.acquire(LOCK, Duration.ZERO))
            .isInstanceOf(LockTimeoutException.class);
      }
    });
  }

  @Test
  void concurrentlyHeldPermitsAreCountedSeparately() {
    Locker permit = baton.on(LOCK).permits(1, 2);
    transaction.executeWithoutResult(_ -> {
      for (int round = 0; round < 3; round++) {
        permit.acquire(Duration.ZERO).close();
      }
      try (Lease _ = permit.acquire(Duration.ZERO);
          Lease _ = permit.acquire(Duration.ZERO)) {
        assertThat(permit.tryAcquire()).isEmpty();
      }
    });
  }

  @Test
  void writeLockAfterReadLockInOneTransactionFailsImmediately() {
    transaction.executeWithoutResult(_ -> {
      baton.on(LOCK).read().acquire(Duration.ZERO).close();
      assertThatIllegalStateException()
          .isThrownBy(() -> repository.sell(() -> {}))
          .withMessageContaining("cannot upgrade");
    });
  }

  @Test
  void newTransactionAndCompletionCallbackDoNotWaitForTheirOwnThread() {
    TransactionTemplate newTransaction =
        new TransactionTemplate(transaction.getTransactionManager());
    newTransaction.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
    transaction.executeWithoutResult(_ -> {
      TransactionSynchronizationManager.registerSynchronization(
          new TransactionSynchronization() {
            @Override
            public void afterCompletion(int status) {
              newTransaction.executeWithoutResult(_ -> repository.sell(() -> {}));
            }
          });
      baton.acquire(LOCK, Duration.ZERO).close();
      newTransaction.executeWithoutResult(_ -> repository.sell(() -> {}));
      assertThat(isFree()).isFalse();
    });
    assertThat(jdbc.queryForObject("select sold from stock", Integer.class)).isEqualTo(2);
  }

  @Test
  void lockOfAThreadThatEndsAfterItsTransactionIsReleased() throws InterruptedException {
    AtomicBoolean locked = new AtomicBoolean();
    Thread.ofPlatform()
        .start(() -> transaction.executeWithoutResult(_ -> locked.set(baton.lock(LOCK).tryLock())))
        .join();
    assertThat(locked).isTrue();
    LockAssertions.awaitFree(APP.observer(), LOCK);
  }

  @Test
  void unbalancedUnlockIsRefusedWhileTransactionKeepsLock() {
    transaction.executeWithoutResult(_ -> {
      repository.sell(() -> {});
      assertThatThrownBy(baton.lock(LOCK)::unlock).isInstanceOf(IllegalMonitorStateException.class);
      assertThat(isFree()).isFalse();
    });
  }

  @Test
  void jobInsideATransactionIsRefusedBeforeItRuns() {
    AtomicInteger runCount = new AtomicInteger();
    Tick tick = Tick.fixedRate(Duration.ofDays(1));
    transaction.executeWithoutResult(_ ->
        assertThatIllegalStateException()
            .isThrownBy(() -> baton.runOnce("report", tick, _ -> runCount.incrementAndGet()))
            .withMessageContainingAll("report", "inside the job"));
    assertThat(runCount).hasValue(0);
    assertThat(baton.runOnce("report", tick, _ -> runCount.incrementAndGet()))
        .isEqualTo(JobRun.Outcome.SUCCEEDED);
  }

  private static boolean isFree() {
    return LockAssertions.isFree(APP.observer(), LOCK);
  }
}
