package dev.baton.zookeeper.internal;

import dev.baton.spi.LockStore;
import dev.baton.spi.Store;
import dev.baton.spi.StoreProvider;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.rounds.RoundStore;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.imps.CuratorFrameworkState;

/** Opens the store for a {@code zookeeper:} URL or an application's Curator client. */
public final class ZooKeeperStoreProvider implements StoreProvider {
  static {
    // ZooKeeper's jars share packages, so they are on the class path, which no descriptor can name.
    Module store = ZooKeeperStoreProvider.class.getModule();
    store.addReads(store.getClassLoader().getUnnamedModule());
  }

  public static Store createStore(CuratorFramework curator) {
    return (settings, timer) -> {
      rejectSslContext(settings);
      if (curator.getState() != CuratorFrameworkState.STARTED) {
        throw new IllegalArgumentException(
            "The CuratorFramework must be started, but its state is " + curator.getState());
      }
      return new RoundStore(settings, timer, host -> new ZkBackend(settings, curator, false, host));
    };
  }

  @Override
  public Set<String> schemes() {
    return Set.of("zookeeper");
  }

  @Override
  public LockStore open(StoreSettings settings, ScheduledExecutorService timer) {
    rejectSslContext(settings);
    CuratorFramework curator = ZkUrl.createClient(settings);
    curator.start();
    return new RoundStore(settings, timer, host -> new ZkBackend(settings, curator, true, host));
  }

  private static void rejectSslContext(StoreSettings settings) {
    if (settings.sslContext() != null) {
      throw new IllegalArgumentException(
          "ZooKeeper's client takes no sslContext. Configure TLS with its zookeeper.ssl.* properties.");
    }
  }
}
