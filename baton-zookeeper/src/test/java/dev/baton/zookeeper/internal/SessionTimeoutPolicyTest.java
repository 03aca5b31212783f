package dev.baton.zookeeper.internal;

import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.spi.rounds.Link;
import java.time.Duration;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Execution(ExecutionMode.CONCURRENT)
class SessionTimeoutPolicyTest extends AbstractZkLinkTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(4);

  /** Half of the longest tick that allows this timeout. */
  private static final long PING_MILLIS = 1000;

  @ParameterizedTest
  @CsvSource({"4000, 3600", "7000, 6300", "8000, 8000"})
  void shortSessionTimeoutReducesLeaseByPingDelay(int timeout, int lease) throws Exception {
    Link link =
        openLink(
            startCurator(createCuratorBuilder().sessionTimeoutMs(timeout)), TEST_TIMEOUT, true);

    assertThat(link.join("first")).hasMillis(lease);
  }

  @Test
  void secondJoinOnSameSessionWaitsForPing() throws Exception {
    CuratorFramework curator = startCuratorWithShortTimeout();
    Link link = openLink(curator, TIMEOUT, true);

    assertThat(measureJoinDelayMillis(link, "first")).isZero();
    assertThat(measureJoinDelayMillis(link, "second")).isGreaterThanOrEqualTo(PING_MILLIS);
  }

  @Test
  void joinOnApplicationSessionWaitsForPingUnlessTimeoutIsTwoLeases() throws Exception {
    CuratorFramework curator = startCuratorWithShortTimeout();

    assertThat(
            measureJoinDelayMillis(openLink(curator, TIMEOUT.dividedBy(2), false), "short-lease"))
        .isZero();
    assertThat(measureJoinDelayMillis(openLink(curator, TIMEOUT, false), "long-lease"))
        .isGreaterThanOrEqualTo(PING_MILLIS);
  }

  private CuratorFramework startCuratorWithShortTimeout() {
    return startCurator(createCuratorBuilder().sessionTimeoutMs((int) TIMEOUT.toMillis()));
  }

  private long measureJoinDelayMillis(Link link, String sessionId) throws Exception {
    link.join(sessionId);
    Stat node =
        namespace
            .getAdminClient()
            .checkExists()
            .forPath(namespace.path + "/baton/sessions/" + sessionId);
    return node.getMtime() - node.getCtime();
  }
}
