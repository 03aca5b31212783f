package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.TestStore;
import dev.baton.testkit.PostgresServer;
import java.util.function.Function;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/**
 * An application on PostgreSQL. Each test starts with nothing sold, and must leave no lock held.
 */
final class StockDatabase
    implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback {
  private final TestStore store;
  private final Function<PostgresServer, TestApplication> app;
  private PostgresServer postgres;
  private JdbcTemplate jdbc;
  private Baton observer;
  private ConfigurableApplicationContext context;

  StockDatabase(TestStore store, Function<PostgresServer, TestApplication> app) {
    this.store = store;
    this.app = app;
  }

  <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  /** Another node. */
  Baton observer() {
    return observer;
  }

  @Override
  public void beforeAll(ExtensionContext test) {
    postgres = PostgresServer.start();
    jdbc = new JdbcTemplate(new DriverManagerDataSource(postgres.jdbcUrl()));
    jdbc.execute("create table stock as select 0 as sold");
    observer = Baton.connect(store.url());
    context = app.apply(postgres).on(store).start();
  }

  @Override
  public void beforeEach(ExtensionContext test) {
    jdbc.update("update stock set sold = 0");
  }

  @Override
  public void afterEach(ExtensionContext test) {
    assertThat(LockAssertions.isFree(observer, "stock")).isTrue();
    assertThat(LockAssertions.isFree(observer, "till")).isTrue();
  }

  @Override
  public void afterAll(ExtensionContext test) {
    context.close();
    observer.close();
    postgres.close();
  }
}
