package dev.baton.springtests;

import dev.baton.spring.WithLock;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** The ways in which an application sells one item: it reads the quantity, and writes it back. */
class ProductService {
  @PersistenceContext private EntityManager entityManager;
  private final JdbcTemplate jdbc;

  ProductService(JdbcTemplate jdbc) {
    this.jdbc = jdbc;
  }

  public Product find(long id) {
    return entityManager.find(Product.class, id);
  }

  public boolean decrement(Product product) {
    if (product.quantity == 0) {
      return false;
    }
    product.quantity--;
    return true;
  }

  @WithLock(key = "'product:' + #id", waitFor = "60s")
  @Transactional
  public boolean sellById(long id) {
    return decrement(find(id));
  }

  @WithLock(key = "'product:' + #product.id", waitFor = "60s")
  @Transactional
  public boolean sellEntity(Product product) {
    return decrement(product);
  }

  @WithLock(key = "'product:' + #id", waitFor = "60s")
  @Transactional(propagation = Propagation.REQUIRES_NEW)
  public boolean sellInNewTransaction(long id) {
    return decrement(find(id));
  }

  @WithLock(key = "'product:' + #product.id", waitFor = "60s")
  @Transactional(propagation = Propagation.REQUIRES_NEW)
  public boolean sellEntityInNewTransaction(Product product) {
    return decrement(product);
  }

  @WithLock(key = "'product:' + #id", waitFor = "60s")
  @Transactional
  public CompletableFuture<Boolean> sellInStage(long id) {
    return CompletableFuture.completedFuture(decrement(find(id)));
  }

  @WithLock(key = "'product:' + #id", waitFor = "60s")
  @Transactional
  public boolean sellWithJdbc(long id) {
    int quantity =
        jdbc.queryForObject("select quantity from product where id = ?", Integer.class, id);
    return quantity > 0
        && jdbc.update("update product set quantity = ? where id = ?", quantity - 1, id) == 1;
  }

  @WithLock(key = "#ids.!['product:' + #this]", waitFor = "60s")
  @Transactional
  public <T> T runWithCartLocked(List<Long> ids, Supplier<T> work) {
    return work.get();
  }

  @WithLock(key = "'product:1'")
  public void runLocked(Runnable work) {
    work.run();
  }

  @WithLock(key = "'partner'", guardsDatabase = false)
  public void callPartner(Runnable work) {
    work.run();
  }
}
