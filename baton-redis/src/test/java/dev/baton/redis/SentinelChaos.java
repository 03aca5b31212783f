package dev.baton.redis;

import static dev.baton.testkit.SentinelGroup.NAME;
import static java.util.function.IntUnaryOperator.identity;

import dev.baton.testkit.RedisServer;
import dev.baton.testkit.SentinelGroup;
import dev.baton.testkit.chaos.Fault;
import dev.baton.testkit.chaos.FaultRandom;
import dev.baton.testkit.chaos.Network;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;

/** The chaos run on a primary, two replicas and three Sentinels. */
final class SentinelChaos extends FailoverChaos {
  private final SentinelGroup group;

  SentinelChaos(Duration lease) {
    this(SentinelGroup.start(), lease);
  }

  private SentinelChaos(SentinelGroup group, Duration lease) {
    super(group, lease);
    this.group = group;
  }

  @Override
  public String url(IntUnaryOperator proxiedPort) {
    List<RedisServer> all = Stream.concat(group.sentinels().stream(), servers().stream()).toList();
    return "redis-sentinel://%s?%s#%s"
        .formatted(
            joinAddresses(group.sentinels(), identity()), createViaOption(all, proxiedPort), NAME);
  }

  @Override
  public List<Fault> createFaults(Network network) {
    List<Fault> faults = new ArrayList<>(super.createFaults(network));
    faults.add(new Fault("failover by command", this::failOver).withDataLoss());
    faults.add(
        new Fault(
            "Sentinel killed",
            faultRandom -> kill(pickSentinel(faultRandom), faultRandom, 0.2, 2)));
    faults.add(
        new Fault(
            "Sentinel suspended",
            faultRandom -> suspend(pickSentinel(faultRandom), faultRandom, 0.2, 2)));
    faults.add(
        new Fault("primary killed while a Sentinel is down", this::killWithSentinel)
            .withDataLoss());
    return faults;
  }

  private void failOver(FaultRandom faultRandom) {
    List<RedisServer> candidates = awaitReplicas(pickContendedPrimary(faultRandom));
    RedisServer sentinel = pickSentinel(faultRandom);
    awaitPromotion(candidates, () -> sentinel.call("SENTINEL", "FAILOVER", NAME));
  }

  private void killWithSentinel(FaultRandom faultRandom) {
    RedisServer primary = pickContendedPrimary(faultRandom);
    RedisServer sentinel = pickSentinel(faultRandom);
    sentinel.kill();
    replacePrimary(primary, faultRandom, RedisServer::kill, ChaosServers::restartEmpty);
    restartEmpty(sentinel);
  }

  private RedisServer pickSentinel(FaultRandom faultRandom) {
    return faultRandom.pick(group.sentinels());
  }

  @Override
  RedisServer pickContendedPrimary(FaultRandom faultRandom) {
    awaitHealthy();
    return group.primary();
  }

  @Override
  void setFailureTimeout(Duration timeout) {
    String millis = Long.toString(timeout.toMillis());
    for (RedisServer sentinel : group.sentinels()) {
      sentinel.call("SENTINEL", "SET", NAME, "down-after-milliseconds", millis);
    }
  }
}
