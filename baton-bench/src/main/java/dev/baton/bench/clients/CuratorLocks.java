package dev.baton.bench.clients;

import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.ExponentialBackoffRetry;
import org.awaitility.Awaitility;

/** Curator's {@code InterProcessMutex}. */
public final class CuratorLocks implements LockClient {
  private final CuratorFramework curator;

  public CuratorLocks(String url) {
    // There is no default retry policy. This one is from Curator's guide.
    curator =
        CuratorFrameworkFactory.newClient(
            String.join(",", StoreUrl.parse(url).nodes()), new ExponentialBackoffRetry(1000, 3));
    curator.start();
    Awaitility.await("a connection to ZooKeeper").until(curator.getZookeeperClient()::isConnected);
  }

  @Override
  public void withLock(String name, Runnable work) throws Exception {
    InterProcessMutex mutex = new InterProcessMutex(curator, "/curator/" + name);
    mutex.acquire();
    try {
      work.run();
    } finally {
      mutex.release();
    }
  }

  @Override
  public void close() {
    curator.close();
  }
}
