package dev.baton.zookeeper;

import dev.baton.Baton;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.ProxiedConnection;
import dev.baton.testkit.ZooKeeperEnsemble;
import dev.baton.testkit.conformance.ServerConformance;
import dev.baton.testkit.conformance.ServerFixture;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInfo;

class ZooKeeperConformanceTest extends ServerConformance {

  ZooKeeperConformanceTest() {
    super(new Fixture());
  }

  @BeforeEach
  void selectServer(TestInfo test) {
    String contractName = test.getTestMethod().orElseThrow().getDeclaringClass().getSimpleName();
    Fixture fixture = (Fixture) server();
    if (contractName.equals("OutageContract")) {
      fixture.dedicatedServer = ZooKeeperEnsemble.start(1);
      fixture.namespace = new ZooKeeperNamespace(fixture.dedicatedServer);
    } else {
      fixture.namespace = ZooKeeperNamespace.createOnSharedServer();
    }
  }

  private static final class Fixture implements ServerFixture {
    private ZooKeeperNamespace namespace;

    /** Only a test that stops its server has one. */
    private ZooKeeperEnsemble dedicatedServer;

    @Override
    public String url() {
      return namespace.url();
    }

    @Override
    public int getLeakTestNameCount() {
      return 20_000;
    }

    @Override
    public List<Integer> ports() {
      return namespace.ensemble.ports();
    }

    @Override
    public String getProxiedUrl(String host, FaultProxy proxy) {
      return namespace.getUrlForHosts(host + ":" + proxy.port());
    }

    /** ZooKeeper accepts any digest login, and denies it access to another user's znodes. */
    @Override
    public String createUnauthorizedUrl(String password) {
      Baton.connect(url().replace("//", "//app:something-else@")).close();
      return url().replace("//", "//app:" + password + "@");
    }

    @Override
    public long countStoredEntries() {
      return namespace.countNodes();
    }

    /** Watches fire on a client's only connection. */
    @Override
    public boolean isGrantNotificationConnection(ProxiedConnection connection) {
      return true;
    }

    /** An undelivered heartbeat blocks the request behind it. */
    @Override
    public boolean hasUndeliveredRequest(ProxiedConnection connection, String name) {
      String undelivered = connection.getUndeliveredRequests();
      return undelivered.contains(name) || undelivered.contains("/sessions/");
    }

    @Override
    public void kill() {
      dedicatedServer.kill();
    }

    @Override
    public void restart() {
      dedicatedServer.restart();
    }

    @Override
    public void suspend() {
      dedicatedServer.suspend();
    }

    @Override
    public void resume() {
      dedicatedServer.resume();
    }

    @Override
    public void close() {
      namespace.close();
      if (dedicatedServer != null) {
        dedicatedServer.close();
      }
    }
  }
}
