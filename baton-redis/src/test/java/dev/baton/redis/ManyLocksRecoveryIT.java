package dev.baton.redis;

import static dev.baton.testkit.Await.pollWithin;
import static dev.baton.testkit.Await.waitUntilAsserted;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.ResourceStack;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Recovery with 100,000 locks. It is an integration test, so that it runs after the concurrent
 * tests of this module: it needs a core to reclaim the locks within one lease.
 */
@Timeout(120)
class ManyLocksRecoveryIT {
  @RegisterExtension final ResourceStack resources = new ResourceStack();

  private final RedisServer redis = resources.register(RedisServer.start());
  private final FaultProxy proxy = resources.register(FaultProxy.to(redis.port()));
  private final Clients clients = resources.register(new Clients());

  @Test
  void locksAreReclaimedAfterEmptyRestartAndSweptAfterClientDies() {
    Servers.skipFirstGrace(redis.url(), List.of(redis));
    // The default lease: reclaiming this many locks needs more CPU time than a short lease allows.
    Duration lease = Duration.ofSeconds(10);
    Baton competitor = clients.connect(Clients.builder(redis.url()).lease(lease));
    Baton holder =
        clients.connect(Clients.builder("redis://127.0.0.1:" + proxy.port()).lease(lease));
    List<CompletableFuture<Lease>> requests =
        IntStream.range(0, 100_000)
            .mapToObj(i -> holder.acquireAsync("n" + i, TEST_TIMEOUT))
            .toList();
    List<Lease> held = requests.stream().map(CompletableFuture::join).toList();

    redis.restart();
    competitor.acquire("after the grace", TEST_TIMEOUT).close();

    assertThat(held.stream().filter(Lease::isValid).count()).isEqualTo(100_000);
    assertThat(Servers.listFields(redis, "lock:n").size()).isEqualTo(100_000);
    assertThat(competitor.tryAcquire("n99999")).isEmpty();

    proxy.close();
    pollWithin(TEST_TIMEOUT.multipliedBy(2))
        .until(() -> (Long) redis.call("HLEN", "baton:locks") < 100);
    waitUntilAsserted(() -> assertThat(Servers.listFields(redis, "lock:")).isEmpty());
    assertThat(Servers.listFields(redis, "session:")).hasSize(1);
  }
}
