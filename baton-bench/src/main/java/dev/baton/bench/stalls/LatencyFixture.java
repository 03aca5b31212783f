package dev.baton.bench.stalls;

import static org.awaitility.Awaitility.await;

import dev.baton.Baton;
import dev.baton.testkit.RedisServer;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/** An empty Redis server and a client. Each scenario leaves the server empty. */
public record LatencyFixture(RedisServer server, Baton baton, Meter meter) {
  static final Duration TIMEOUT = Duration.ofSeconds(30);

  /** Times the script calls that are made while an action runs. */
  public interface Meter {
    void measure(String step, Runnable action);
  }

  void measure(String step, Runnable action) {
    meter.measure(step, action);
  }

  <T> T measureAndGet(String step, Supplier<T> action) {
    AtomicReference<T> result = new AtomicReference<>();
    measure(step, () -> result.set(action.get()));
    return Objects.requireNonNull(result.get());
  }

  /** Has no close timeout, so that a failed scenario does not wait for each client's holders. */
  Baton newClient() {
    return Baton.builder().url(server.url()).closeTimeout(Duration.ZERO).connect();
  }

  /** Returns when Redis grants locks and has processed the client's earlier requests. */
  static void awaitPendingRequests(Baton client) {
    client.acquire("probe", TIMEOUT).close();
  }

  static void waitUntil(String description, Callable<Boolean> condition) {
    await(description).atMost(TIMEOUT).pollInterval(Duration.ofMillis(200)).until(condition);
  }

  static void checkCount(long expected, long actual, String description) {
    if (actual != expected) {
      throw new IllegalStateException(
          "Redis has " + actual + " " + description + ", not " + expected);
    }
  }
}
