package dev.baton.redis;

import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.ResourceStack;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Steps of the server's clock. Moving every stored time the opposite way has the same effect. */
@Execution(ExecutionMode.CONCURRENT)
class RedisClockTest {
  private static final String HASH = "baton:locks";
  private static final Duration STEP = Duration.ofHours(1);

  @RegisterExtension final ResourceStack resources = new ResourceStack();

  private final RedisServer redis = resources.register(RedisServer.start());
  private final Clients clients = resources.register(new Clients());

  @BeforeEach
  void skipFirstGrace() {
    Servers.skipFirstGrace(redis.url(), List.of(redis));
  }

  @Test
  void backwardClockStepNeitherKeepsDeadHolderNorLowersTokens() {
    Baton deadClient = clients.connect(redis.url());
    long token = deadClient.acquire("job", Duration.ZERO).token();
    deadClient.close();

    stepClock(STEP.negated());

    Baton nextClient = Clients.builder(redis.url()).connectInBackground();
    try (nextClient;
        Lease lease = nextClient.acquire("job", TEST_TIMEOUT)) {
      assertThat(lease.token()).isGreaterThan(token + STEP.toMillis() * 1000);
    }
  }

  @Test
  @DisplayName("a forward step does not evict a holder whose link is silent")
  void forwardClockStepDoesNotEvictSilentHolder() {
    Duration lease = Duration.ofSeconds(6);
    FaultProxy proxy = resources.register(FaultProxy.to(redis.port()));
    Baton holder =
        clients.connect(Clients.builder("redis://127.0.0.1:" + proxy.port()).lease(lease));
    HolderAndWaiter holderAndWaiter =
        new HolderAndWaiter(
            holder.acquire("job", TEST_TIMEOUT),
            clients.connect(Clients.builder(redis.url()).lease(lease)));
    proxy.partition();

    holderAndWaiter.assertLockIsKeptUntil(() -> {
      stepClock(STEP);
      return isAnySessionOverdue();
    });
    // More than the two heartbeats after which a session that was dead long ago is evicted.
    holderAndWaiter.assertLockIsKeptFor(lease.dividedBy(4));
    proxy.heal();

    holderAndWaiter.assertLockIsKeptUntil(() -> !isAnySessionOverdue());
    holderAndWaiter.assertReleaseGrantsWaiter();
  }

  @Test
  @DisplayName("an idle client restores the highest token after a backward step and a flush")
  void tokensIncreaseThroughBackwardStepAndDataLoss() {
    long firstToken = clients.connect(redis.url()).withLock("job", TEST_TIMEOUT, Lease::token);
    stepClock(STEP.negated());
    long highestToken;
    try (Baton temporary = Clients.builder(redis.url()).connect()) {
      highestToken = temporary.withLock("job", TEST_TIMEOUT, Lease::token);
    }
    assertThat(highestToken).isGreaterThan(firstToken + STEP.toMillis() * 1000);
    // The second heartbeat proves that the idle client has the reply to the first.
    long sequence = readSequence();
    waitUntil(() -> readSequence() >= sequence + 2);

    redis.call("FLUSHALL");

    assertThat(clients.connect(redis.url()).acquire("job", TEST_TIMEOUT).token())
        .isGreaterThan(highestToken);
  }

  private boolean isAnySessionOverdue() {
    return redis.call("HGET", HASH, "overdue") != null;
  }

  private long readSequence() {
    return Long.parseLong((String) redis.call("HGET", HASH, "sequence"));
  }

  private void stepClock(Duration step) {
    redis.call(
        "EVAL",
        """
        for _, field in ipairs(redis.call('HKEYS', KEYS[1])) do
          local step = field == 'token' and ARGV[1] * 1000 or ARGV[1]
          if field:find('^session:') or (' token next_deadline clock '):find(' ' .. field .. ' ', 1, true) then
            local time, rest = redis.call('HGET', KEYS[1], field):match('^(%d+)(.*)')
            redis.call('HSET', KEYS[1], field, string.format('%.0f', math.max(0, time - step)) .. rest)
          end
        end
        return 1
        """,
        "1",
        HASH,
        Long.toString(step.toMillis()));
  }
}
