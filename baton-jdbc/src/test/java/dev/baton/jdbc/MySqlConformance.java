package dev.baton.jdbc;

import dev.baton.testkit.conformance.ServerConformance;
import org.junit.jupiter.api.extension.ExtendWith;

/** Only {@code scripts/test-more} runs it. */
@ExtendWith(DatabaseType.Cleanup.class)
class MySqlConformance extends ServerConformance {
  MySqlConformance() {
    super(new SqlFixture(DatabaseType.MYSQL));
  }
}
