package dev.baton.bench.clients;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;

/**
 * The common hand-written lock: SET NX PX, a retry every 10 ms, and a compare-and-delete script.
 */
public final class SetNxLockClient implements LockClient, TryLockClient {
  private static final Duration EXPIRY = Duration.ofSeconds(30);
  private static final long RETRY_MILLIS = 10;
  private static final RedisScript<Long> DELETE_IF_OWNER =
      RedisScript.of(
          "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0",
          Long.class);

  private final LettuceConnectionFactory connections;
  private final StringRedisTemplate redis;
  private final Duration expiry;

  public SetNxLockClient(String url) {
    this(url, EXPIRY);
  }

  public SetNxLockClient(String url, Duration expiry) {
    this.expiry = expiry;
    connections = SpringConnections.to(url);
    redis = new StringRedisTemplate(connections);
  }

  @Override
  public void withLock(String name, Runnable work) throws InterruptedException {
    String owner = UUID.randomUUID().toString();
    while (!trySet(name, owner)) {
      Thread.sleep(RETRY_MILLIS);
    }
    try {
      work.run();
    } finally {
      release(name, owner);
    }
  }

  @Override
  public Optional<Grant> tryLock(String name) {
    String owner = UUID.randomUUID().toString();
    return trySet(name, owner)
        ? Optional.of(new Grant(() -> false, () -> release(name, owner)))
        : Optional.empty();
  }

  private boolean trySet(String name, String owner) {
    return Boolean.TRUE.equals(redis.opsForValue().setIfAbsent(name, owner, expiry));
  }

  private void release(String name, String owner) {
    redis.execute(DELETE_IF_OWNER, List.of(name), owner);
  }

  @Override
  public void close() {
    connections.destroy();
  }
}
