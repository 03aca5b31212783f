package dev.baton.jdbc;

import dev.baton.testkit.SqlTables;
import dev.baton.testkit.conformance.RecoveryContract;
import dev.baton.testkit.conformance.RecoveryFixture;
import java.util.Map;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@ExtendWith(DatabaseType.Cleanup.class)
@Execution(ExecutionMode.CONCURRENT)
class SqlRecoveryContractTest {
  @Nested
  class Postgres extends RecoveryContract {
    @Override
    protected RecoveryFixture startStore() {
      return new Fixture(new SqlFixture(DatabaseType.POSTGRESQL));
    }
  }

  @Nested
  class MariaDb extends RecoveryContract {
    @Override
    protected RecoveryFixture startStore() {
      return new Fixture(new SqlFixture(DatabaseType.MARIADB));
    }
  }

  private record Fixture(SqlFixture db) implements RecoveryFixture {
    @Override
    public String url() {
      return db.getDatabaseServer()
          .jdbcUrl("127.0.0.1", db.ports().getFirst(), db.database, "baton");
    }

    @Override
    public void deleteAllData() {
      SqlTables.truncateTables(url(), SqlTables.listTables(url()));
    }

    @Override
    public Map<String, Runnable> getOtherEvents() {
      return Map.of("crash and restart", db::restart);
    }

    @Override
    public void close() {
      db.close();
    }
  }
}
