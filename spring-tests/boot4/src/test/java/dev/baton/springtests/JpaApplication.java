package dev.baton.springtests;

import dev.baton.Baton;
import dev.baton.TestStore;
import dev.baton.testkit.MariaDbServer;
import dev.baton.testkit.MySqlServer;
import dev.baton.testkit.Ports;
import dev.baton.testkit.PostgresServer;
import dev.baton.testkit.SqlServer;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.support.TransactionTemplate;

/** A web application with JPA on a real database, on default settings. */
final class JpaApplication implements AutoCloseable {
  private static final Map<String, JpaApplication> RUNNING = new HashMap<>();

  final int port = Ports.free();
  final TestStore store;
  final ConfigurableApplicationContext context;
  final ProductService products;
  final EntityManager entityManager;
  final JdbcTemplate jdbc;
  final Baton baton;

  /** Has connections of its own, as the previous holder on another node does. */
  final JdbcTemplate otherNode;

  private final SqlServer server;
  private final boolean isPostgres;

  private JpaApplication(String database) {
    server =
        switch (database) {
          case "postgresql" -> PostgresServer.start();
          case "mariadb" -> MariaDbServer.start();
          case "mysql" -> MySqlServer.start();
          default ->
              throw new IllegalArgumentException("Unknown database in baton.engines: " + database);
        };
    isPostgres = server instanceof PostgresServer;
    store = TestStore.named("jpa-" + database);
    context =
        new TestApplication(ProductService.class, PurchaseController.class)
            .withJpaOn(server)
            .withoutRedisClient()
            .on(store)
            .servingAt(port)
            // A buyer whose transaction is suspended has two connections.
            .set("spring.datasource.hikari.maximum-pool-size", 20)
            .set("spring.jpa.properties.hibernate.generate_statistics", true)
            .start();
    products = context.getBean(ProductService.class);
    entityManager =
        SharedEntityManagerCreator.createSharedEntityManager(
            context.getBean(EntityManagerFactory.class));
    jdbc = context.getBean(JdbcTemplate.class);
    baton = context.getBean(Baton.class);
    otherNode = new JdbcTemplate(new SingleConnectionDataSource(server.jdbcUrl(), true));
  }

  /** The databases in the system property {@code baton.engines}. */
  static Stream<String> getDatabases() {
    return Stream.of(System.getProperty("baton.engines", "mariadb,postgresql").split(","));
  }

  /** Starts it for the first test that asks, and stops it after the last test of the run. */
  static synchronized JpaApplication get(String database) {
    return RUNNING.computeIfAbsent(database, JpaApplication::new);
  }

  /** Leaves the products 1 and 2 with {@code quantity} items each, and the suppliers 1 and 2. */
  void reset(int quantity) {
    for (String table :
        List.of(
            "seat",
            "product_categories",
            "category",
            "sale",
            "product_tags",
            "product_prices",
            "product",
            "supplier")) {
      otherNode.update("delete from " + table);
    }
    otherNode.update("insert into supplier (id, version, balance) values (1, 0, 10), (2, 0, 20)");
    otherNode.update(
        "insert into product (id, quantity, aisle, reserved, supplier_id) values (1, ?, 1, 0, 1), (2, ?, 1, 0, 1)",
        quantity,
        quantity);
  }

  void addProducts(int firstId, int lastId) {
    otherNode.update(
        IntStream.rangeClosed(firstId, lastId)
            .mapToObj("(%d, 1, 1, 0, 1)"::formatted)
            .collect(
                Collectors.joining(
                    ", ",
                    "insert into product (id, quantity, aisle, reserved, supplier_id) values ",
                    "")));
  }

  int getQuantity(long id) {
    return otherNode.queryForObject("select quantity from product where id = ?", Integer.class, id);
  }

  /** The default is REPEATABLE READ on MariaDB and MySQL, and READ COMMITTED on PostgreSQL. */
  boolean hasSnapshotsAt(Isolation isolation) {
    return switch (isolation) {
      case DEFAULT -> !isPostgres;
      case REPEATABLE_READ -> true;
      case SERIALIZABLE -> isPostgres;
      case READ_COMMITTED, READ_UNCOMMITTED -> false;
    };
  }

  TransactionTemplate newTransaction(Isolation isolation) {
    TransactionTemplate template =
        new TransactionTemplate(context.getBean(PlatformTransactionManager.class));
    template.setIsolationLevel(isolation.value());
    return template;
  }

  @Override
  public void close() {
    context.close();
    server.close();
  }

  /** Stops the applications after the last test. */
  static final class Cleanup implements BeforeAllCallback {
    @Override
    public void beforeAll(ExtensionContext test) {
      AutoCloseable stopAll = () -> RUNNING.values().forEach(JpaApplication::close);
      test.getRoot().getStore(ExtensionContext.Namespace.GLOBAL).put(Cleanup.class, stopAll);
    }
  }
}
