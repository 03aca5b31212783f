package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.session.SqlSessionFactory;
import org.hibernate.Hibernate;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** In each test, another node commits between the caller's read and its lock. */
@ParameterizedClass
@MethodSource("dev.baton.springtests.JpaApplication#getDatabases")
@ExtendWith(JpaApplication.Cleanup.class)
@Timeout(120)
class EntityRefreshTest {
  private final JpaApplication app;
  private final ProductService products;
  private final EntityManager entityManager;
  private final JdbcTemplate otherNode;
  private final Statistics statistics;

  interface ProductMapper {
    @Select("select quantity from product where id = 1")
    int getQuantity();
  }

  EntityRefreshTest(String database) {
    app = JpaApplication.get(database);
    products = app.products;
    entityManager = app.entityManager;
    otherNode = app.otherNode;
    statistics =
        app.context
            .getBean(EntityManagerFactory.class)
            .unwrap(SessionFactory.class)
            .getStatistics();
    app.reset(10);
  }

  @Test
  void everyKindOfAttributeIsRefreshedThroughTheCallersReferences() {
    otherNode.update("insert into sale (id, product_id) values (1, 1)");
    runInTransaction(() -> {
      Product product = products.find(1);
      Product.Shelf shelf = product.shelf;
      List<Product.Sale> sales = product.sales;
      assertThat(sales.size() + product.tags.size() + product.prices.size()).isEqualTo(1);
      otherNode.update(
          "update product set quantity = 7, reserved = 3, supplier_id = 2 where id = 1");
      otherNode.update("delete from sale");
      otherNode.update("insert into sale (id, product_id) values (2, 1), (3, 1)");
      otherNode.update("insert into product_tags (product_id, tags) values (1, 'new')");
      otherNode.update(
          "insert into product_prices (product_id, prices_key, prices) values (1, 'EUR', 5)");

      products.runLocked(() -> {});

      assertThat(product.quantity).isEqualTo(7);
      assertThat(shelf.reserved).isEqualTo(3);
      assertThat(product.supplier.getBalance()).isEqualTo(20);
      assertThat(sales).extracting(sale -> sale.id).containsExactlyInAnyOrder(2L, 3L);
      assertThat(sales).allMatch(entityManager::contains);
      assertThat(product.tags).containsExactly("new");
      assertThat(product.prices).isEqualTo(Map.of("EUR", 5));
      product.tags.add("mine");
      sales.removeIf(sale -> sale.id == 2);
    });
    assertThat(otherNode.queryForList("select tags from product_tags", String.class))
        .containsExactlyInAnyOrder("new", "mine");
    assertThat(otherNode.queryForList("select id from sale", Long.class)).containsExactly(3L);
  }

  @Test
  void unflushedChangesSurviveAlongsideTheOtherNodesChanges() {
    runInTransaction(() -> {
      Product product = products.find(1);
      product.note = "mine";
      product.shelf.aisle = 9;
      product.tags.add("mine");
      product.sales.add(newSale(1, product));
      entityManager.persist(newSale(2, product));
      entityManager.remove(products.find(2));
      otherNode.update("update product set quantity = 7, reserved = 3 where id = 1");

      assertThat(products.sellEntity(product)).isTrue();
    });
    assertThat(otherNode.queryForMap("select quantity, note, aisle, reserved from product"))
        .isEqualTo(Map.of("quantity", 6, "note", "mine", "aisle", 9, "reserved", 3));
    assertThat(otherNode.queryForList("select id from sale", Long.class))
        .containsExactlyInAnyOrder(1L, 2L);
    assertThat(otherNode.queryForList("select tags from product_tags", String.class))
        .containsExactly("mine");
  }

  @Test
  void convertedValueWithoutEqualsIsComparedByItsColumn() {
    otherNode.update("insert into sale (id, label) values (1, 'tea'), (2, 'tea'), (3, null)");
    runInTransaction(() -> {
      List<Product.Sale> sales =
          entityManager.createQuery("from Sale order by id", Product.Sale.class).getResultList();
      sales.get(1).label.text = "black";
      otherNode.update("update sale set label = 'green' where id = 1");
      products.runLocked(() -> {});
      assertThat(sales).extracting(sale -> sale.label.text).containsExactly("green", "black", null);
    });
  }

  @Test
  void conflictingUnflushedChangeIsRefusedAndKept() {
    runInTransaction(() -> {
      Product product = products.find(1);
      product.quantity = 9;
      otherNode.update("update product set quantity = 9, note = 'theirs' where id = 1");

      assertIsRefused("Product, loaded before the lock, has an unflushed change to quantity");

      assertThat(product.quantity).isEqualTo(9);
      assertThat(product.note).isNull();
      assertIsRefused("unflushed change to quantity");
    });
  }

  @Test
  void conflictingChangeOfACollectionIsRefused() {
    runInTransaction(() -> {
      products.find(1).tags.add("mine");
      otherNode.update("insert into product_tags (product_id, tags) values (1, 'theirs')");
      assertIsRefused("unflushed change to tags");
    });
  }

  @Test
  void callersAdditionsAndRemovalsOfEntitiesAreMergedWithTheOtherNodes() {
    otherNode.update("insert into sale (id, product_id) values (1, 1), (2, 1)");
    runInTransaction(() -> {
      Product product = products.find(1);
      product.sales.removeIf(sale -> sale.id == 1);
      product.sales.add(newSale(3, product));
      otherNode.update("insert into sale (id, product_id) values (4, 1)");
      products.runLocked(() -> {});
      assertThat(product.sales).extracting(sale -> sale.id).containsExactly(2L, 4L, 3L);
    });
    assertThat(otherNode.queryForList("select id from sale", Long.class))
        .containsExactlyInAnyOrder(2L, 3L, 4L);
  }

  @Test
  void orderHashCodesAndDerivedFieldsFollowTheRefreshedAttributes() {
    otherNode.update("insert into sale (id, product_id, priority) values (1, 1, 1), (2, 1, 2)");
    otherNode.update("insert into category (id, name) values (1, 'tea')");
    otherNode.update("insert into product_categories (product_id, categories_id) values (1, 1)");
    runInTransaction(() -> {
      Product product = products.find(1);
      assertThat(product.sales.size() + product.categories.size()).isEqualTo(3);
      otherNode.update("update sale set priority = 9 where id = 1");
      otherNode.update("update category set name = 'drinks'");
      otherNode.update("update product set quantity = 0");
      products.runLocked(() -> {});
      assertThat(product.sales).extracting(sale -> sale.id).containsExactly(2L, 1L);
      assertThat(product.categories.contains(entityManager.find(Product.Category.class, 1L)))
          .isTrue();
      assertThat(product.soldOut).isTrue();
    });
  }

  @Test
  void entityWithAnIdClassIsRefreshed() {
    otherNode.update("insert into seat (hall, position, price) values (1, 2, 30)");
    runInTransaction(() -> {
      Product.Seat seat = entityManager.find(Product.Seat.class, new Product.Seat.Key(1, 2));
      otherNode.update("update seat set price = 40");
      products.runLocked(() -> assertThat(seat.price).isEqualTo(40));
    });
  }

  @Test
  void timestampThatItsColumnHasRoundedIsNoConflict() {
    EntityManagerFactory factory = app.context.getBean(EntityManagerFactory.class);
    try (EntityManager openInView = factory.createEntityManager()) {
      TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(openInView));
      runInTransaction(
          () -> products.find(1).viewedAt = Instant.parse("2020-01-01T00:00:00.123456789Z"));
      products.find(1).viewedAt = Instant.parse("2021-01-01T00:00:00Z");
      assertThat(products.sellById(1)).isTrue();
    } finally {
      TransactionSynchronizationManager.unbindResource(factory);
    }
  }

  @Test
  void versionedEntityCommitsWithItsNewVersion() {
    runInTransaction(() -> {
      Product.Supplier supplier = entityManager.find(Product.Supplier.class, 1L);
      otherNode.update("update supplier set balance = 11, version = 1 where id = 1");
      products.runLocked(() -> supplier.balance++);
    });
    assertThat(otherNode.queryForMap("select balance, version from supplier where id = 1"))
        .isEqualTo(Map.of("balance", 12, "version", 2L));
  }

  @Test
  void changedEntityWithAnOutdatedVersionIsRefused() {
    app.newTransaction(Isolation.READ_COMMITTED)
        .executeWithoutResult(transaction -> {
          entityManager.find(Product.Supplier.class, 1L).note = "mine";
          otherNode.update("update supplier set balance = 11, version = 1 where id = 1");
          assertIsRefused("its version has changed");
          transaction.setRollbackOnly();
        });
  }

  @Test
  void refreshAloneWritesNothing() {
    runInTransaction(() -> {
      entityManager.find(Product.Supplier.class, 1L);
      otherNode.update("update supplier set balance = 11, version = 1 where id = 1");
      products.runLocked(() -> {});
    });
    assertThat(otherNode.queryForObject("select version from supplier where id = 1", Long.class))
        .isEqualTo(1);
  }

  @Test
  void readOnlyEntitiesAreRefreshed() {
    TransactionTemplate readOnly = app.newTransaction(Isolation.READ_COMMITTED);
    readOnly.setReadOnly(true);
    readOnly.executeWithoutResult(_ -> {
      Product product = products.find(1);
      Product.Supplier supplier = entityManager.find(Product.Supplier.class, 2L);
      assertThat(product.tags).isEmpty();
      otherNode.update("update product set quantity = 7");
      otherNode.update("update supplier set balance = 21, version = 1");
      otherNode.update("insert into product_tags (product_id, tags) values (1, 'new')");
      products.runLocked(() -> {});
      assertThat(List.of(product.quantity, supplier.balance, product.tags.size()))
          .containsExactly(7, 21, 1);
    });
  }

  @Test
  void deletedRowIsNotFoundUnderTheLock() {
    runInTransaction(() -> {
      products.find(1);
      otherNode.update("delete from product where id = 1");
      products.runLocked(() -> assertThat(products.find(1)).isNull());
    });
  }

  @Test
  void deletedEntityThatTheLockedCodeGetsIsRefused() {
    runInTransaction(() -> {
      Product product = products.find(1);
      otherNode.update("delete from product where id = 1");
      assertThatIllegalStateException()
          .isThrownBy(() -> products.sellEntity(product))
          .withMessageContaining("has been deleted");
      assertThatIllegalStateException()
          .isThrownBy(() -> app.baton.withLock("other", Duration.ZERO, _ -> product.quantity--))
          .withMessageContainingAll("EntityRefreshTest", "has been deleted");
    });
  }

  @Test
  void enabledFilterStillAppliesToARefreshedCollection() {
    otherNode.update("insert into sale (id, product_id) values (1, 1), (5, 1)");
    runInTransaction(() -> {
      entityManager.unwrap(Session.class).enableFilter("fromId").setParameter("id", 5L);
      List<Product.Sale> sales = products.find(1).sales;
      assertThat(sales).hasSize(1);
      otherNode.update("insert into sale (id, product_id) values (6, 1)");
      products.runLocked(() -> {});
      assertThat(sales).extracting(sale -> sale.id).containsExactlyInAnyOrder(5L, 6L);
    });
  }

  @Test
  void noStatementRunsWithoutEntitiesOrOnReentry() {
    runInTransaction(() -> {
      assertThat(countStatements(() -> products.runLocked(() -> {}))).isZero();
      products.find(1);
      assertThat(countStatements(() -> products.runLocked(() -> {}))).isZero();
      assertThat(countStatements(() -> products.callPartner(() -> {}))).isZero();
    });
  }

  @Test
  void entitiesAreReadInBatchesAndLazyAssociationsStayLazy() {
    app.addProducts(3, 1000);
    runInTransaction(() -> {
      List<Product> all = entityManager.createQuery("from Product", Product.class).getResultList();
      otherNode.update("update product set quantity = 5");
      assertThat(countStatements(() -> products.runLocked(() -> {}))).isEqualTo(4);
      assertThat(all)
          .hasSize(1000)
          .allMatch(product ->
              product.quantity == 5
                  && !Hibernate.isInitialized(product.sales)
                  && !Hibernate.isInitialized(product.supplier));
    });
  }

  @Test
  void myBatisSessionCacheIsCleared() throws Exception {
    SqlSessionFactoryBean factoryBean = new SqlSessionFactoryBean();
    factoryBean.setDataSource(app.jdbc.getDataSource());
    SqlSessionFactory factory = factoryBean.getObject();
    factory.getConfiguration().addMapper(ProductMapper.class);
    ProductMapper mapper = new SqlSessionTemplate(factory).getMapper(ProductMapper.class);
    runInTransaction(() -> {
      assertThat(mapper.getQuantity()).isEqualTo(10);
      otherNode.update("update product set quantity = 7");
      products.runLocked(() -> assertThat(mapper.getQuantity()).isEqualTo(7));
    });
  }

  private void runInTransaction(Runnable work) {
    app.newTransaction(Isolation.READ_COMMITTED).executeWithoutResult(_ -> work.run());
  }

  private void assertIsRefused(String cause) {
    AtomicBoolean ran = new AtomicBoolean();
    assertThatIllegalStateException()
        .isThrownBy(() -> products.runLocked(() -> ran.set(true)))
        .withMessageContainingAll("ProductService.runLocked", cause, "under the lock");
    assertThat(ran).isFalse();
  }

  private long countStatements(Runnable work) {
    long before = statistics.getPrepareStatementCount();
    work.run();
    return statistics.getPrepareStatementCount() - before;
  }

  private static Product.Sale newSale(long id, Product product) {
    Product.Sale sale = new Product.Sale();
    sale.id = id;
    sale.product = product;
    return sale;
  }
}
