import dev.baton.Baton;
import dev.baton.spi.StoreProvider;
import dev.baton.testkit.Ports;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.ZooKeeperEnsemble;
import java.time.Duration;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeSet;

/** Fails unless each store, and the test kit, loads from its named module and works there. */
class FindStores {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  public static void main(String[] args) {
    Set<String> found = new TreeSet<>(Set.of(Ports.class.getModule().getName()));
    for (StoreProvider provider : ServiceLoader.load(StoreProvider.class)) {
      found.add(provider.getClass().getModule().getName());
    }
    Set<String> expected =
        Set.of(
            "dev.baton",
            "dev.baton.jdbc",
            "dev.baton.redis",
            "dev.baton.testkit",
            "dev.baton.zookeeper");
    if (!found.equals(expected)) {
      throw new AssertionError("Expected the modules " + expected + ", but found " + found);
    }
    try (RedisServer redis = RedisServer.start()) {
      takeLock(redis.url() + "?grace=0");
      redis.call("PING");
    }
    try (ZooKeeperEnsemble zooKeeper = ZooKeeperEnsemble.start(1)) {
      takeLock(zooKeeper.url());
    }
  }

  private static void takeLock(String url) {
    try (Baton baton = Baton.builder().url(url).storeTimeout(TIMEOUT).connect()) {
      baton.acquire("a", TIMEOUT).close();
    }
  }
}
