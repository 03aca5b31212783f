package dev.baton.bench.clients;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import org.awaitility.Awaitility;
import org.springframework.core.io.ClassPathResource;
import org.springframework.integration.jdbc.lock.DefaultLockRepository;
import org.springframework.integration.jdbc.lock.JdbcLockRegistry;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** Spring Integration's {@code JdbcLockRegistry}, on a HikariCP pool of its own. */
public final class SpringJdbcLocks implements LockClient, TryLockClient {
  private final HikariDataSource pool;
  private final DefaultLockRepository repository;
  private final JdbcLockRegistry registry;

  public SpringJdbcLocks(String url) {
    HikariConfig config = new HikariConfig();
    config.setJdbcUrl(url);
    pool = new HikariDataSource(config);
    repository = new DefaultLockRepository(pool);
    repository.setTransactionManager(new JdbcTransactionManager(pool));
    repository.afterPropertiesSet();
    repository.afterSingletonsInstantiated();
    registry = new JdbcLockRegistry(repository);
    // The pool fills in the background, which must finish before the measurement starts.
    Awaitility.await("a full connection pool")
        .until(() -> pool.getHikariPoolMXBean().getTotalConnections() == pool.getMaximumPoolSize());
  }

  /** Creates Spring Integration's tables, from its script for {@code dialect}. */
  public static void createTables(String url, String dialect) {
    new ResourceDatabasePopulator(
            new ClassPathResource(
                "org/springframework/integration/jdbc/schema-" + dialect + ".sql"))
        .execute(new DriverManagerDataSource(url));
  }

  @Override
  public Optional<Grant> tryLock(String name) {
    Lock lock = registry.obtain(name);
    return toGrant(lock.tryLock(), lock);
  }

  @Override
  public Optional<Grant> tryLock(String name, Duration wait) throws InterruptedException {
    Lock lock = registry.obtain(name);
    return toGrant(lock.tryLock(wait.toMillis(), TimeUnit.MILLISECONDS), lock);
  }

  private static Optional<Grant> toGrant(boolean isAcquired, Lock lock) {
    return isAcquired ? Optional.of(new Grant(() -> false, lock::unlock)) : Optional.empty();
  }

  @Override
  public void withLock(String name, Runnable work) {
    LockClient.runLocked(registry.obtain(name), work);
  }

  @Override
  public void close() {
    try (pool) {
      repository.close();
    }
  }
}
