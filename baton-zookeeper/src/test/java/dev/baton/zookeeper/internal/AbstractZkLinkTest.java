package dev.baton.zookeeper.internal;

import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;

import dev.baton.spi.StoreSettings;
import dev.baton.spi.rounds.Backend;
import dev.baton.spi.rounds.Link;
import dev.baton.zookeeper.AbstractZooKeeperTest;
import java.time.Duration;
import org.apache.curator.framework.CuratorFramework;

/** For tests that call a {@link Link} directly, to control the order of its calls. */
abstract class AbstractZkLinkTest extends AbstractZooKeeperTest {
  private static final Backend.Host NO_OP_HOST =
      new Backend.Host() {
        @Override
        public void pollSoon() {}

        @Override
        public void endSession(String reason) {}
      };

  static ZkBackend createBackend(CuratorFramework curator, Duration lease, boolean ownsCurator) {
    StoreSettings settings = new StoreSettings("zookeeper:", "baton", lease, TEST_TIMEOUT, null);
    return new ZkBackend(settings, curator, ownsCurator, NO_OP_HOST);
  }

  static Link openLink(CuratorFramework curator, Duration lease, boolean ownsCurator)
      throws Exception {
    return createBackend(curator, lease, ownsCurator).connect(TEST_TIMEOUT);
  }
}
