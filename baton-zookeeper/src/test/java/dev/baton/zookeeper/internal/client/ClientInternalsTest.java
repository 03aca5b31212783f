package dev.baton.zookeeper.internal.client;

import static dev.baton.testkit.Await.pollWithin;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.spi.StoreSettings;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.ProxiedConnection;
import dev.baton.zookeeper.AbstractZooKeeperTest;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.HostProvider;
import org.junit.jupiter.api.Test;

/** Fails if a release of ZooKeeper changes an internal behaviour that this package depends on. */
class ClientInternalsTest extends AbstractZooKeeperTest {
  private final FaultProxy proxy = startProxy();
  private final String connectString = "127.0.0.1:" + proxy.port();

  /**
   * An interrupt that no sleep consumes would fail the attempt, and cause a second {@code next}.
   */
  @Test
  void reconnectConsumesInterruptInItsSleepAndSucceedsAtFirstAttempt() throws Exception {
    RecordingHostProvider hosts =
        new RecordingHostProvider(
            new FastReconnectHostProvider(connectString, Duration.ofSeconds(1)),
            new CopyOnWriteArrayList<>());
    resources.register(new ZooKeeper(connectString, LONG_SESSION_MILLIS, _ -> {}, false, hosts));
    waitUntil(() -> hosts.calls().contains("connected"));
    hosts.calls().clear();

    proxy.reset();

    waitUntil(() -> hosts.calls().stream().anyMatch(call -> call.startsWith("connected")));
    assertThat(hosts.calls()).containsExactly("next, interrupted", "connected");
  }

  /** The client's own read timeout is 40 s, which is longer than the test waits. */
  @Test
  void replaceConnectionReconnectsWithSameSession() throws Exception {
    StoreSettings settings =
        new StoreSettings("zookeeper:", "baton", TEST_TIMEOUT, Duration.ofMillis(100), null);
    ZooKeeper zk =
        resources.register(
            ManagedZooKeeper.open(connectString, LONG_SESSION_MILLIS, _ -> {}, settings));
    zk.exists("/", false);
    assertThat(zk.getSessionTimeout()).isEqualTo(LONG_SESSION_MILLIS);
    long sessionId = zk.getSessionId();
    ProxiedConnection unresponsive = proxy.connections().getFirst();
    unresponsive.partition();

    // The call does nothing until the connection has its minimum age.
    waitUntil(() -> {
      if (proxy.connections().stream().anyMatch(connection -> !connection.equals(unresponsive))) {
        return true;
      }
      ManagedZooKeeper.replaceConnection(zk);
      return false;
    });

    pollWithin(TEST_TIMEOUT).ignoreExceptions().until(() -> zk.exists("/", false) != null);
    assertThat(zk.getSessionId()).isEqualTo(sessionId);
  }

  /** Records each call of the send thread, and whether that thread is interrupted after it. */
  private record RecordingHostProvider(HostProvider delegate, List<String> calls)
      implements HostProvider {
    @Override
    public InetSocketAddress next(long spinDelay) {
      InetSocketAddress host = delegate.next(spinDelay);
      recordCall("next");
      return host;
    }

    @Override
    public void onConnected() {
      delegate.onConnected();
      recordCall("connected");
    }

    @Override
    public int size() {
      return delegate.size();
    }

    @Override
    public boolean updateServerList(
        Collection<InetSocketAddress> servers, InetSocketAddress currentHost) {
      return delegate.updateServerList(servers, currentHost);
    }

    private void recordCall(String name) {
      calls.add(Thread.currentThread().isInterrupted() ? name + ", interrupted" : name);
    }
  }
}
