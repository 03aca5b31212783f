package dev.baton.jdbc;

import dev.baton.testkit.conformance.ServerConformance;
import org.junit.jupiter.api.extension.ExtendWith;

/** Only {@code scripts/test-more} runs it. */
@ExtendWith(DatabaseType.Cleanup.class)
class PgBouncerConformance extends ServerConformance {
  PgBouncerConformance() {
    super(new SqlFixture(DatabaseType.PGBOUNCER));
  }
}
