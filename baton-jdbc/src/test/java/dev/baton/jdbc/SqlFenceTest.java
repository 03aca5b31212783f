package dev.baton.jdbc;

import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockLostException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The leases come from the memory store, to show that a lease from any store works. */
class SqlFenceTest extends AbstractSqlTest {
  private static final SqlFence STOCK = SqlFence.on("stock", "sku", "fence");
  private static final AtomicInteger STORE_COUNT = new AtomicInteger();

  private Connection connection;
  private Baton locks;

  @BeforeEach
  void createStock() throws SQLException {
    db.execute("CREATE TABLE stock (sku VARCHAR(40) PRIMARY KEY, quantity INTEGER, fence BIGINT)");
    db.execute("INSERT INTO stock VALUES ('42', 500, NULL), ('43', 7, NULL)");
    connection = openApplicationConnection();
    locks = connect(Baton.builder().url("memory://fence-" + STORE_COUNT.incrementAndGet()));
  }

  @Test
  void claimRejectsEarlierHolderBeforeAnyWrite() throws SQLException {
    // Two names give two valid leases, which simulates a holder paused after its validity check.
    Lease earlier = locks.acquire("earlier", TEST_TIMEOUT);
    Lease later = locks.acquire("later", TEST_TIMEOUT);
    SqlFence.Claim stale = STOCK.claim(connection, "42", earlier);
    SqlFence.Claim fresh = STOCK.claim(connection, "42", later);

    assertThatThrownBy(() -> stale.update(connection, Map.of("quantity", 1)))
        .isInstanceOf(LockLostException.class);
    assertThatThrownBy(() -> STOCK.claim(connection, "42", earlier))
        .isInstanceOf(LockLostException.class);
    assertThat(queryTotalQuantity()).isEqualTo(507);

    fresh.update(connection, Map.of("quantity", 499));
    assertThat(queryTotalQuantity()).isEqualTo(506);
  }

  @Test
  void updateWithoutChangeSucceedsWhenDriverCountsChangedRows() throws SQLException {
    Connection counting =
        resources.register(
            DriverManager.getConnection(db.getApplicationUrl() + "&useAffectedRows=true"));
    Lease lease = connectClient().acquire(NAME, TEST_TIMEOUT);
    STOCK.claim(counting, "42", lease).update(counting, Map.of("quantity", 500));
    assertThat(db.queryLong("SELECT MAX(fence) FROM stock")).isEqualTo(lease.token());
  }

  @Test
  void updateJoinsCallersTransaction() throws SQLException {
    connection.setAutoCommit(false);
    STOCK
        .claim(connection, "42", locks.acquire(NAME, TEST_TIMEOUT))
        .update(connection, Map.of("quantity", 1));
    connection.rollback();
    assertThat(queryTotalQuantity()).isEqualTo(507);
  }

  @Test
  void lostLeaseMissingRowAndInvalidIdentifierAreRejected() throws SQLException {
    Lease lease = locks.acquire(NAME, TEST_TIMEOUT);
    SqlFence.Claim row = STOCK.claim(connection, "42", lease);
    assertThatThrownBy(() -> STOCK.claim(connection, "' OR ''='", lease))
        .isInstanceOf(NoSuchElementException.class);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> row.update(connection, Map.of("quantity = 0, fence", 1)));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SqlFence.on("stock; --", "sku", "fence"))
        .withMessageContainingAll("table must be an SQL identifier", "stock; --");

    locks.breakLock(NAME, lease.token());
    waitUntil(() -> !lease.isValid());
    assertThatThrownBy(() -> row.update(connection, Map.of("quantity", 1)))
        .isInstanceOf(LockLostException.class);
    assertThat(queryTotalQuantity()).isEqualTo(507);
  }

  private long queryTotalQuantity() {
    return db.queryLong("SELECT SUM(quantity) FROM stock");
  }
}
