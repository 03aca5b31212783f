package dev.baton.springtests;

import dev.baton.spring.WithLock;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

/** A read and a write of the table stock, which lose sales without the lock. */
class StockRepository {
  private final JdbcTemplate jdbc;

  StockRepository(JdbcTemplate jdbc) {
    this.jdbc = jdbc;
  }

  @WithLock(key = "'stock'", waitFor = "30s")
  @Transactional
  public void sell(Runnable beforeCommit) {
    int sold = jdbc.queryForObject("select sold from stock", Integer.class);
    jdbc.update("update stock set sold = ?", sold + 1);
    beforeCommit.run();
  }
}
