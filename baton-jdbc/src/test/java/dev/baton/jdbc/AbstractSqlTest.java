package dev.baton.jdbc;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.jdbc.internal.connection.SqlExecutor;
import dev.baton.testkit.ResourceStack;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each test on every selected {@link DatabaseType}, in a new database. */
@ParameterizedClass
@MethodSource("dev.baton.jdbc.DatabaseType#getSelectedTypes")
@ExtendWith(DatabaseType.Cleanup.class)
@Execution(ExecutionMode.CONCURRENT)
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class AbstractSqlTest {
  static final String NAME = "stock:42";

  @Parameter DatabaseType databaseType;
  SqlFixture db;
  @RegisterExtension final ResourceStack resources = new ResourceStack();

  @BeforeEach
  final void createDatabase() {
    db = resources.register(new SqlFixture(databaseType));
  }

  final Baton connectClient() {
    return connect(Baton.builder().url(db.url()));
  }

  final Baton connect(BatonBuilder builder) {
    return resources.register(builder.closeTimeout(Duration.ZERO).connect());
  }

  static BatonBuilder createBuilder(DataSource source) {
    return Baton.builder().store(SqlStore.of(source, Duration.ZERO));
  }

  /** Keeps the calls of a client from timing out while a test blocks them. */
  static BatonBuilder withLongTimeouts(BatonBuilder builder) {
    return builder.lease(Duration.ofMinutes(2)).storeTimeout(Duration.ofMinutes(1));
  }

  final Connection openApplicationConnection() throws SQLException {
    return resources.register(DriverManager.getConnection(db.getApplicationUrl()));
  }

  static void execute(Connection connection, String statement) throws SQLException {
    new SqlExecutor(connection).update(statement, List.of());
  }

  static <T> Future<T> startTask(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Thread.startVirtualThread(task);
    return task;
  }
}
