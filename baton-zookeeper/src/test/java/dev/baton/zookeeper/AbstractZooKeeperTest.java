package dev.baton.zookeeper;

import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Await.waitUntilAsserted;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.Lease;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.ResourceStack;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.ExponentialBackoffRetry;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Gives each test its own root path. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public abstract class AbstractZooKeeperTest {
  protected static final String NAME = "stock:42";

  /** Longer than any test waits, so that expiry cannot remove znodes that Baton has leaked. */
  protected static final int LONG_SESSION_MILLIS = 60_000;

  @RegisterExtension protected final ResourceStack resources = new ResourceStack();
  protected final ZooKeeperNamespace namespace;

  protected AbstractZooKeeperTest() {
    this(ZooKeeperNamespace.createOnSharedServer());
  }

  AbstractZooKeeperTest(ZooKeeperNamespace namespace) {
    this.namespace = resources.register(namespace);
  }

  protected final Baton connect(String url) {
    return connect(Baton.builder().url(url));
  }

  final Baton connect(BatonBuilder builder) {
    return resources.register(builder.closeTimeout(Duration.ZERO).connect());
  }

  protected final CuratorFrameworkFactory.Builder createCuratorBuilder() {
    return CuratorFrameworkFactory.builder()
        .connectString(namespace.ensemble.connectString())
        .namespace(namespace.path.substring(1))
        .sessionTimeoutMs(LONG_SESSION_MILLIS)
        .retryPolicy(new ExponentialBackoffRetry(1000, 3));
  }

  protected final CuratorFramework startCurator(CuratorFrameworkFactory.Builder builder) {
    CuratorFramework curator = resources.register(builder.build());
    curator.start();
    waitUntil(() -> curator.getZookeeperClient().isConnected());
    return curator;
  }

  protected final FaultProxy startProxy() {
    return resources.register(FaultProxy.to(namespace.ensemble.port()));
  }

  /** Checks that the lease is invalid by the time that the waiter is granted. */
  static void assertHandoverAfter(Runnable fault, Lease held, CompletableFuture<Lease> next) {
    CompletableFuture<Boolean> twoHolders = next.thenApply(granted -> held.isValid());
    fault.run();
    assertThat(twoHolders).succeedsWithin(TEST_TIMEOUT).as("two holders").isEqualTo(false);
    assertThat(next.join().token()).isGreaterThan(held.token());
  }

  /** Waits until {@code count} session znodes remain, and no lock or request. */
  final void awaitOnlySessions(int count) {
    waitUntilAsserted(() ->
        assertThat(namespace.listTransientNodes())
            .allMatch(node -> node.contains("/sessions/"))
            .hasSize(count));
  }
}
