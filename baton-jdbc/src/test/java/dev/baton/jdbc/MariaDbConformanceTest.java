package dev.baton.jdbc;

import dev.baton.testkit.conformance.ServerConformance;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(DatabaseType.Cleanup.class)
@Tag(ServerConformance.VARIANT)
class MariaDbConformanceTest extends ServerConformance {
  MariaDbConformanceTest() {
    super(new SqlFixture(DatabaseType.MARIADB));
  }
}
