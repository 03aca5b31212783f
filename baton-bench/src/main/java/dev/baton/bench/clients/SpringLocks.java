package dev.baton.bench.clients;

import java.util.Optional;
import java.util.concurrent.locks.Lock;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;

/** Spring Integration's {@code RedisLockRegistry}. */
public final class SpringLocks implements LockClient, TryLockClient {
  private final LettuceConnectionFactory connections;
  private final RedisLockRegistry registry;

  private SpringLocks(String url, RedisLockType mode) {
    connections = SpringConnections.to(url);
    registry = new RedisLockRegistry(connections, "spring");
    registry.setRedisLockType(mode);
  }

  public static SpringLocks spinning(String url) {
    return new SpringLocks(url, RedisLockType.SPIN_LOCK);
  }

  public static LockClient subscribing(String url) {
    return new SpringLocks(url, RedisLockType.PUB_SUB_LOCK);
  }

  @Override
  public void withLock(String name, Runnable work) {
    LockClient.runLocked(registry.obtain(name), work);
  }

  /** The registry cannot notify a holder of a loss before it unlocks. */
  @Override
  public Optional<Grant> tryLock(String name) {
    Lock lock = registry.obtain(name);
    return lock.tryLock() ? Optional.of(new Grant(() -> false, lock::unlock)) : Optional.empty();
  }

  @Override
  public void close() {
    registry.destroy();
    connections.destroy();
  }
}
