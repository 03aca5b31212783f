package dev.baton.shop;

import dev.baton.redis.RedisFence;
import dev.baton.spring.CurrentLease;
import dev.baton.spring.WithLock;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Service;
import org.springframework.web.server.ResponseStatusException;

/** The number of items left. A sale reads it and writes it back, which is unsafe without a lock. */
@Service
class StockService {
  private static final String KEY = "num";

  private final RedisFence fence;
  private final StringRedisTemplate redis;

  StockService(RedisFence fence, StringRedisTemplate redis) {
    this.fence = fence;
    this.redis = redis;
  }

  long getCount() {
    return parse(read());
  }

  /**
   * Sells one item, and returns the remaining stock. A write that passed the fence is valid even if
   * the lease expires right after it, so {@code failOnLoss} is off.
   */
  @WithLock(key = "'stock'", waitFor = "3s", failOnLoss = false)
  long sellWithLock(Duration work) throws InterruptedException {
    RedisFence.Claim stock = fence.claim(KEY, CurrentLease.get());
    return decrement(stock.value(), work, stock::set);
  }

  /** Oversells as soon as there is a second node. */
  synchronized long sellWithJvmLock(Duration work) throws InterruptedException {
    return sellWithoutLock(work);
  }

  /** Oversells as soon as there is a second buyer. */
  long sellWithoutLock(Duration work) throws InterruptedException {
    return decrement(read(), work, remaining -> redis.opsForValue().set(KEY, remaining));
  }

  /** Sets the stock. Returns false instead if there is one and {@code onlyIfMissing} is set. */
  @WithLock(key = "'stock'", waitFor = "3s", failOnLoss = false)
  boolean setCount(long count, boolean onlyIfMissing) {
    RedisFence.Claim stock = fence.claim(KEY, CurrentLease.get());
    if (onlyIfMissing && stock.value().isPresent()) {
      return false;
    }
    stock.set(Long.toString(count));
    return true;
  }

  private Optional<String> read() {
    return Optional.ofNullable(redis.opsForValue().get(KEY));
  }

  private static long decrement(Optional<String> stored, Duration work, Consumer<String> write)
      throws InterruptedException {
    long count = parse(stored);
    if (count <= 0) {
      throw new ResponseStatusException(HttpStatus.CONFLICT, "Sold out.");
    }
    if (!work.isZero()) {
      Thread.sleep(work.toMillis());
    }
    write.accept(Long.toString(count - 1));
    return count - 1;
  }

  private static long parse(Optional<String> stored) {
    try {
      return Long.parseLong(stored.orElse("0").strip());
    } catch (NumberFormatException e) {
      throw new ResponseStatusException(
          HttpStatus.INTERNAL_SERVER_ERROR,
          "The Redis key \"num\" does not hold a whole number. Set it with PUT /stock.",
          e);
    }
  }
}
