package dev.baton.redis;

import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.testkit.RedisGroup;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.SentinelGroup;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A primary, two replicas and three Sentinels. */
class SentinelFailoverTest extends FailoverContract {
  private final SentinelGroup group = resources.register(SentinelGroup.start());
  private final RedisServer listedSentinel = group.sentinels().getFirst();
  private final String singleSentinelUrl = "redis-sentinel://" + listedSentinel.address() + "#main";

  @Override
  RedisGroup getGroup() {
    return group;
  }

  @Override
  List<RedisServer> getAllServers() {
    return Stream.concat(group.servers().stream(), group.sentinels().stream()).toList();
  }

  @Test
  void oneListedSentinelIsEnoughToDiscoverTheOthers() {
    Lease held = clients.connect(singleSentinelUrl).acquire(NAME, TEST_TIMEOUT);
    HolderAndWaiter holderAndWaiter = new HolderAndWaiter(held, clients.connect(singleSentinelUrl));

    listedSentinel.kill();

    holderAndWaiter.assertLockIsKeptFor(SHORT_LEASE.multipliedBy(3).dividedBy(2));
    holderAndWaiter.assertReleaseGrantsWaiter();
  }

  @Test
  void minorityOfSentinelsConfirmsNoPrimary() {
    Baton baton = connect(SHORT_LEASE);
    Lease held = baton.acquire(NAME, TEST_TIMEOUT);

    group.sentinels().subList(1, 3).forEach(RedisServer::kill);

    sleepFor(SHORT_LEASE);
    assertThat(held.isValid()).as("valid one lease after the last majority").isFalse();
    assertThatThrownBy(() -> baton.tryAcquire("free"))
        .isInstanceOf(StoreUnavailableException.class);
    for (String url : List.of(group.url(), singleSentinelUrl)) {
      assertThatThrownBy(() -> clients.connect(url))
          .isInstanceOf(StoreUnavailableException.class)
          .hasMessageContainingAll(
              "No majority of the Sentinels",
              group.sentinels().get(1).address(),
              group.sentinels().get(2).address(),
              "SENTINEL RESET main");
    }
    assertThat(Servers.isPrimary(primary)).isTrue();
  }
}
