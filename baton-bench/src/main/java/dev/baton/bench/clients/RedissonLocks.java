package dev.baton.bench.clients;

import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.redisson.Redisson;
import org.redisson.api.DeletedObjectListener;
import org.redisson.api.ExpiredObjectListener;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Redisson's {@code RLock}, renewed by its watchdog. */
public final class RedissonLocks implements LockClient, TryLockClient {
  private final RedissonClient redisson;
  private final Primitives primitives;
  private final Set<String> lostNames = ConcurrentHashMap.newKeySet();

  public RedissonLocks(String url) {
    this(url, RedissonPrimitives::new);
  }

  private RedissonLocks(String url, Function<RedissonClient, Primitives> variant) {
    Config config = new Config();
    StoreUrl store = StoreUrl.parse(url);
    String[] nodes = store.nodes().stream().map(node -> "redis://" + node).toArray(String[]::new);
    if (store.isCluster()) {
      config.useClusterServers().addNodeAddress(nodes);
    } else if (store.isSentinel()) {
      config.useSentinelServers().setMasterName(store.primaryName()).addSentinelAddress(nodes);
    } else {
      config.useSingleServer().setAddress(url);
    }
    redisson = Redisson.create(config);
    primitives = variant.apply(redisson);
  }

  public static LockClient withExpirablePermits(String url) {
    return new RedissonLocks(url, RedissonPrimitives::withExpirablePermits);
  }

  public static LockClient withGroupLock(String url) {
    return new RedissonLocks(url, RedissonPrimitives::withGroupLock);
  }

  @Override
  public Primitives primitives() {
    return primitives;
  }

  @Override
  public void withLock(String name, Runnable work) {
    LockClient.runLocked(redisson.getLock(name), work);
  }

  @Override
  public void addLossListeners(String name) {
    RLock lock = redisson.getLock(name);
    lock.addListener((DeletedObjectListener) lostNames::add);
    lock.addListener((ExpiredObjectListener) lostNames::add);
  }

  @Override
  public Optional<Grant> tryLock(String name) {
    RLock lock = redisson.getLock(name);
    return lock.tryLock() ? Optional.of(toGrant(lock)) : Optional.empty();
  }

  @Override
  public Optional<Grant> tryLock(String name, Duration wait) throws InterruptedException {
    RLock lock = redisson.getLock(name);
    return lock.tryLock(wait.toMillis(), TimeUnit.MILLISECONDS)
        ? Optional.of(toGrant(lock))
        : Optional.empty();
  }

  private Grant toGrant(RLock lock) {
    return new Grant(() -> lostNames.contains(lock.getName()), lock::unlock);
  }

  @Override
  public void close() {
    redisson.shutdown();
  }
}
