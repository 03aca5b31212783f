package dev.baton.jdbc;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.StoreUnavailableException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** MariaDB Connector/J requires TLS by default, and the test server has no certificate. */
@ExtendWith(DatabaseType.Cleanup.class)
class MariaDbTlsTest {
  @AutoClose private final SqlFixture db = new SqlFixture(DatabaseType.MARIADB);
  private final String defaultTlsUrl = db.url().replace("&sslMode=disable", "");

  @Test
  void connectByUrlFailsAndNamesSslMode() {
    assertConnectFailsWithTlsAdvice(Baton.builder().url(defaultTlsUrl));
  }

  @Test
  void connectThroughPoolFailsAndNamesSslMode() {
    try (HikariDataSource pool = new HikariDataSource()) {
      pool.setJdbcUrl(defaultTlsUrl);
      pool.setInitializationFailTimeout(-1);
      pool.setConnectionTimeout(1000);
      assertConnectFailsWithTlsAdvice(Baton.builder().store(SqlStore.of(pool)));
    }
  }

  private static void assertConnectFailsWithTlsAdvice(BatonBuilder builder) {
    assertThatThrownBy(() -> builder.connect().close())
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContainingAll("The server has no TLS", "add sslMode=disable to the JDBC URL");
  }
}
