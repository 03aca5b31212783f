package dev.baton.zookeeper;

import dev.baton.spi.Store;
import dev.baton.zookeeper.internal.ZooKeeperStoreProvider;
import org.apache.curator.framework.CuratorFramework;

/** Locks in ZooKeeper, for {@link dev.baton.BatonBuilder#store}. */
public final class ZooKeeperStore {
  private ZooKeeperStore() {}

  /**
   * Uses a client that you have started and will close, with its namespace, login and ACLs. A dead
   * process's locks are released after that client's session timeout, which is 60 s by Curator's
   * default.
   */
  public static Store of(CuratorFramework curator) {
    if (curator == null) {
      throw new IllegalArgumentException("curator must not be null");
    }
    return ZooKeeperStoreProvider.createStore(curator);
  }
}
