package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.baton.spring.NonTransactionalBaton;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.sql.Connection;
import java.time.Duration;
import org.hibernate.Session;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Which transactions may take a lock. */
@ParameterizedClass
@MethodSource("dev.baton.springtests.JpaApplication#getDatabases")
@ExtendWith(JpaApplication.Cleanup.class)
@Timeout(120)
class SnapshotTest {
  private final JpaApplication app;
  private final ProductService products;

  SnapshotTest(String database) {
    app = JpaApplication.get(database);
    products = app.products;
    app.reset(10);
  }

  @ParameterizedTest
  @EnumSource
  void transactionThatHasReadIsRefusedExactlyIfItHasASnapshot(Isolation isolation) {
    app.newTransaction(isolation)
        .executeWithoutResult(_ -> {
          readOtherTable(app.jdbc);
          app.otherNode.update("update product set quantity = 7");
          Throwable refusal = catchThrowable(() -> products.runLocked(() -> {}));
          assertThat(refusal != null).isEqualTo(app.hasSnapshotsAt(isolation));
          assertThat(readQuantity(app.jdbc)).isEqualTo(refusal == null ? 7 : 10);
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void checkStartsNoSnapshotAndKeepsTheIsolationLevel(boolean readOnly) {
    TransactionTemplate transaction = app.newTransaction(Isolation.REPEATABLE_READ);
    transaction.setReadOnly(readOnly);
    transaction.executeWithoutResult(_ -> {
      app.baton.withLock("first", Duration.ZERO, _ -> null);
      app.otherNode.update("update product set quantity = 7");
      products.runLocked(() -> assertThat(readQuantity(app.jdbc)).isEqualTo(7));
      app.otherNode.update("update product set quantity = 6");
      assertThat(readQuantity(app.jdbc)).isEqualTo(7);
    });
  }

  @ParameterizedTest
  @EnumSource
  void everyBlockingCallOfTheBeanIsRefused(BlockingCall call) {
    runWithSnapshot(() ->
        assertThatIllegalStateException()
            .isThrownBy(() -> call.run(app.baton, "product:1", () -> true))
            .withMessageContainingAll(
                "dev.baton.springtests.BlockingCall.", "READ COMMITTED", "NonTransactionalBaton"));
    assertThat(app.baton.snapshot().holders()).isEmpty();
  }

  @Test
  void jdbcTransactionOnALazyConnectionIsChecked() {
    JdbcTemplate jdbc =
        new JdbcTemplate(new LazyConnectionDataSourceProxy(app.jdbc.getDataSource()));
    TransactionTemplate transaction =
        new TransactionTemplate(new JdbcTransactionManager(jdbc.getDataSource()));
    transaction.setIsolationLevel(Isolation.REPEATABLE_READ.value());
    transaction.executeWithoutResult(_ -> {
      products.runLocked(() -> readOtherTable(jdbc));
      assertThatIllegalStateException()
          .isThrownBy(() -> app.baton.tryAcquire("other"))
          .withMessageContaining("REPEATABLE READ");
    });
  }

  @Test
  void openInViewConnectionWithoutAutoCommitIsChecked() {
    EntityManagerFactory factory = app.context.getBean(EntityManagerFactory.class);
    try (EntityManager entityManager = factory.createEntityManager()) {
      TransactionSynchronizationManager.bindResource(
          factory, new EntityManagerHolder(entityManager));
      entityManager
          .unwrap(Session.class)
          .doWork(connection -> {
            connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            connection.setAutoCommit(false);
          });
      entityManager.find(Product.class, 1L);
      assertThatIllegalStateException()
          .isThrownBy(() -> products.sellById(1))
          .withMessageContaining("REPEATABLE READ");
    } finally {
      TransactionSynchronizationManager.unbindResource(factory);
    }
  }

  @Test
  void locksThatDoNotGuardTheDatabaseAreExempt() {
    runWithSnapshot(() -> {
      products.callPartner(() -> {});
      NonTransactionalBaton.of(app.baton).acquire("mail", Duration.ZERO).close();
      assertThat(app.baton.snapshot().holders())
          .extracting(holder -> holder.name())
          .containsExactly("partner");
    });
  }

  @Test
  void nameThatWasLockedWithoutACheckIsCheckedOnReentry() {
    runWithSnapshot(() -> {
      products.sellInNewTransaction(1);
      assertThatIllegalStateException()
          .isThrownBy(() -> products.runLocked(() -> {}))
          .withMessageContaining("REPEATABLE READ");
      NonTransactionalBaton.of(app.baton)
          .withLock(
              "mail",
              Duration.ZERO,
              _ ->
                  assertThatIllegalStateException()
                      .isThrownBy(() -> app.baton.lock("mail").lock())
                      .withMessageContaining("REPEATABLE READ"));
    });
  }

  @Test
  void nameLockedBeforeSnapshotCanBeReentered() {
    products.runLocked(() -> runWithSnapshot(() -> products.sellById(1)));
    app.newTransaction(Isolation.REPEATABLE_READ)
        .executeWithoutResult(_ -> {
          products.sellById(1);
          products.sellById(1);
        });
    assertThat(app.getQuantity(1)).isEqualTo(7);
  }

  @Test
  void afterCommitCallbackIsNotRefused() {
    runWithSnapshot(() ->
        TransactionSynchronizationManager.registerSynchronization(
            new TransactionSynchronization() {
              @Override
              public void afterCommit() {
                products.runLocked(() -> app.otherNode.update("update product set quantity = 7"));
              }
            }));
    assertThat(app.getQuantity(1)).isEqualTo(7);
    assertThat(app.baton.snapshot().holders()).isEmpty();
  }

  private void runWithSnapshot(Runnable work) {
    app.newTransaction(Isolation.REPEATABLE_READ)
        .executeWithoutResult(_ -> {
          app.entityManager.createQuery("select count(*) from Supplier").getSingleResult();
          work.run();
        });
  }

  private static void readOtherTable(JdbcTemplate jdbc) {
    jdbc.queryForObject("select count(*) from supplier", Integer.class);
  }

  private static int readQuantity(JdbcTemplate jdbc) {
    return jdbc.queryForObject("select quantity from product where id = 1", Integer.class);
  }
}
