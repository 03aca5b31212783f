package dev.baton.zookeeper;

import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.ZooKeeperEnsemble;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.ZKUtil;
import org.apache.zookeeper.ZooKeeper;

/** The root path of one test on an ensemble, and an admin client to inspect it. */
public final class ZooKeeperNamespace implements AutoCloseable {
  private static final AtomicInteger NAMESPACE_COUNT = new AtomicInteger();

  /** Serves every test that does not stop its server. It ends with this JVM. */
  private static ZooKeeperEnsemble sharedServer;

  public final ZooKeeperEnsemble ensemble;
  public final String path = "/test" + NAMESPACE_COUNT.incrementAndGet();
  private CuratorFramework adminClient;

  ZooKeeperNamespace(ZooKeeperEnsemble ensemble) {
    this.ensemble = ensemble;
  }

  static synchronized ZooKeeperNamespace createOnSharedServer() {
    if (sharedServer == null) {
      sharedServer = ZooKeeperEnsemble.start(1);
      Runtime.getRuntime().addShutdownHook(new Thread(sharedServer::close));
    }
    return new ZooKeeperNamespace(sharedServer);
  }

  public String url() {
    return ensemble.url() + path;
  }

  String getUrlForHosts(String hosts) {
    return "zookeeper://" + hosts + path;
  }

  String getProxiedUrl(FaultProxy proxy) {
    return getUrlForHosts("127.0.0.1:" + proxy.port());
  }

  public synchronized CuratorFramework getAdminClient() {
    if (adminClient == null) {
      adminClient =
          CuratorFrameworkFactory.newClient(ensemble.connectString(), new RetryNTimes(9, 99));
      adminClient.start();
    }
    return adminClient;
  }

  /** The sessions, locks and requests in the default namespace. */
  public List<String> listTransientNodes() {
    return callUnchecked(() -> {
      List<String> nodes = new ArrayList<>();
      // Unlike listSubTreeBFS, it tolerates znodes that are deleted during the traversal.
      ZKUtil.visitSubTreeDFS(
          getSyncedClient(),
          path + "/baton",
          false,
          (code, node, context, name) -> nodes.add(node));
      nodes.removeIf(node -> !node.matches(".*/(sessions|locks/\\d+)/.+"));
      return nodes;
    });
  }

  int countNodes() {
    return callUnchecked(() -> getSyncedClient().getAllChildrenNumber(path));
  }

  @Override
  public synchronized void close() {
    if (adminClient != null) {
      adminClient.close();
    }
  }

  private ZooKeeper getSyncedClient() throws Exception {
    getAdminClient().blockUntilConnected();
    ZooKeeper zk = getAdminClient().getZookeeperClient().getZooKeeper();
    zk.sync(path);
    return zk;
  }

  private static <T> T callUnchecked(Callable<T> call) {
    try {
      return call.call();
    } catch (Exception e) {
      throw new AssertionError("Could not read ZooKeeper's nodes", e);
    }
  }
}
