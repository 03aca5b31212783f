package dev.baton.jdbc;

import dev.baton.testkit.conformance.ServerConformance;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(DatabaseType.Cleanup.class)
class PostgresConformanceTest extends ServerConformance {
  PostgresConformanceTest() {
    super(new SqlFixture(DatabaseType.POSTGRESQL));
  }
}
