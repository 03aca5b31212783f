package dev.baton.bench.faults;

import static org.awaitility.Awaitility.await;

import dev.baton.bench.RedisServers;
import dev.baton.bench.clients.JedisConnections;
import dev.baton.bench.clients.TryLockClient;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.RedisServer;
import java.time.Duration;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.params.SetParams;

/** The faults that need only one Redis. */
abstract class StandaloneFaultScenario implements FaultScenario {
  private static final int CACHE_BYTES = 8 << 20;
  private static final int ENTRY_BYTES = 64 << 10;

  final RedisServer server = RedisServer.start(FaultScenario.serverOptions());

  static FaultScenario flush() {
    return new StandaloneFaultScenario() {
      @Override
      public void injectFault() {
        server.call("FLUSHALL");
      }
    };
  }

  static FaultScenario emptyRestart() {
    return new StandaloneFaultScenario() {
      @Override
      public void injectFault() {
        server.restart();
      }
    };
  }

  static FaultScenario oldSnapshot() {
    return new StandaloneFaultScenario() {
      @Override
      public void beforeGrant() {
        server.call("SAVE");
      }

      @Override
      public void injectFault() {
        server.restart();
      }
    };
  }

  static FaultScenario eviction() {
    return new StandaloneFaultScenario() {
      @Override
      public void beforeGrant() {
        server.call("CONFIG", "SET", "maxmemory-policy", "volatile-lru");
        server.call("CONFIG", "SET", "maxmemory", String.valueOf(CACHE_BYTES));
      }

      // Fills a cache for over two seconds, because Redis reports a key's age in whole seconds.
      @Override
      public void injectFault() {
        String value = "x".repeat(ENTRY_BYTES);
        long deadlineNanos = System.nanoTime() + Duration.ofMillis(2500).toNanos();
        try (Jedis cache = JedisConnections.to(server.url())) {
          await("the eviction of twice the cache's size")
              .pollInSameThread()
              .atMost(Duration.ofMinutes(1))
              .until(() -> {
                for (int i = 0; i < CACHE_BYTES / ENTRY_BYTES / 4; i++) {
                  cache.set("cache:" + System.nanoTime(), value, new SetParams().ex(3600));
                }
                return System.nanoTime() - deadlineNanos > 0
                    && countEvictedKeys() > 2 * CACHE_BYTES / ENTRY_BYTES;
              });
        }
      }

      private long countEvictedKeys() {
        return Long.parseLong(
            RedisServers.readInfo(server, "stats").getProperty("evicted_keys", "0"));
      }
    };
  }

  static FaultScenario holderPartitioned() {
    return new StandaloneFaultScenario() {
      private final FaultProxy proxy = FaultProxy.to(server.port());

      @Override
      public TryLockClient connectHolder(LibraryUnderTest library) {
        return library.connect("redis://127.0.0.1:" + proxy.port());
      }

      @Override
      public void injectFault() {
        proxy.partition();
      }

      @Override
      public void close() {
        proxy.close();
        super.close();
      }
    };
  }

  static FaultScenario holderKilled() {
    return new StandaloneFaultScenario() {
      private Runnable kill = () -> {};

      @Override
      public TryLockClient connectHolder(LibraryUnderTest library) {
        ChildHolder holder = new ChildHolder(library, url());
        kill = holder::close;
        return holder;
      }

      @Override
      public void injectFault() {
        kill.run();
      }
    };
  }

  @Override
  public String url() {
    return server.url();
  }

  @Override
  public void close() {
    server.close();
  }
}
