package dev.baton.redis;

import static java.util.function.IntUnaryOperator.identity;

import dev.baton.redis.internal.ChaosShards;
import dev.baton.testkit.RedisCluster;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.chaos.ChaosRun;
import dev.baton.testkit.chaos.Fault;
import dev.baton.testkit.chaos.FaultRandom;
import dev.baton.testkit.chaos.Network;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** The chaos run on a Cluster of three primaries with a replica each. */
final class ClusterChaos extends FailoverChaos {
  private final RedisCluster cluster;
  private final List<String> contendedKeys;

  ClusterChaos(Duration lease) {
    this(RedisCluster.start(3, 1), lease);
  }

  private ClusterChaos(RedisCluster cluster, Duration lease) {
    super(cluster, lease);
    this.cluster = cluster;
    this.contendedKeys = ChaosShards.getShardKeys(cluster.url(), ChaosRun.LOCKS);
  }

  @Override
  public String url(IntUnaryOperator proxiedPort) {
    return "redis-cluster://%s?%s"
        .formatted(joinAddresses(servers(), identity()), createViaOption(servers(), proxiedPort));
  }

  @Override
  public List<Fault> createFaults(Network network) {
    List<Fault> faults = new ArrayList<>(super.createFaults(network));
    faults.add(
        new Fault(
            "failover by command", faultRandom -> failOver(faultRandom, "CLUSTER", "FAILOVER")));
    faults.add(
        new Fault(
                "failover by force",
                faultRandom -> failOver(faultRandom, "CLUSTER", "FAILOVER", "FORCE"))
            .withDataLoss());
    faults.add(new Fault("slot moved", faultRandom -> moveSlot(faultRandom, () -> {})));
    faults.add(
        new Fault(
            "slot migration paused",
            faultRandom -> moveSlot(faultRandom, () -> faultRandom.sleepLeases(0.5, 2.5))));
    return faults;
  }

  private void failOver(FaultRandom faultRandom, String... command) {
    RedisServer candidate = faultRandom.pick(awaitReplicas(pickContendedPrimary(faultRandom)));
    awaitPromotion(List.of(candidate), () -> candidate.call(command));
  }

  private void moveSlot(FaultRandom faultRandom, Runnable whileMigrating) {
    String key = faultRandom.pick(contendedKeys);
    int slot = ((Long) servers().getFirst().call("CLUSTER", "KEYSLOT", key)).intValue();
    int choice = faultRandom.random().nextInt(2);
    retry(
        "a slot's move",
        () -> {
          cluster.awaitHealthy();
          List<RedisServer> others = new ArrayList<>(cluster.primaries());
          others.remove(cluster.primaryOf(key));
          cluster.moveSlot(slot, others.get(choice), whileMigrating);
        });
  }

  @Override
  RedisServer pickContendedPrimary(FaultRandom faultRandom) {
    awaitHealthy();
    return cluster.primaryOf(faultRandom.pick(contendedKeys));
  }

  @Override
  void setFailureTimeout(Duration timeout) {
    String millis = Long.toString(timeout.toMillis());
    servers().forEach(server -> server.call("CONFIG", "SET", "cluster-node-timeout", millis));
  }
}
