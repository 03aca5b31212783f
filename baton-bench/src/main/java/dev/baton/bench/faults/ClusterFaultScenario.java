package dev.baton.bench.faults;

import dev.baton.bench.clients.TryLockClient;
import dev.baton.testkit.RedisCluster;

/** The faults of a Cluster of three primaries. Each affects the node that stores the lock. */
abstract class ClusterFaultScenario implements FaultScenario {

  final RedisCluster cluster;
  String heldKey = "";

  private ClusterFaultScenario(int replicasEach) {
    cluster = RedisCluster.start(3, replicasEach, FaultScenario.serverOptions());
  }

  static FaultScenario failover(Failover.ReplicationFault replicationFault) {
    return new ClusterFaultScenario(1) {
      private final Failover failover = new Failover(replicationFault);

      @Override
      public void beforeGrant() {
        cluster.awaitHealthy();
        failover.stopReplication(cluster.primaryOf(heldKey), cluster.servers(), heldKey);
      }

      @Override
      public void injectFault() {
        failover.killPrimary();
      }
    };
  }

  static FaultScenario slotMove() {
    return new ClusterFaultScenario(0) {
      @Override
      public void injectFault() {
        ClusterKeys.moveSlot(cluster, heldKey);
      }
    };
  }

  @Override
  public String url() {
    return cluster.url();
  }

  @Override
  public String findUnusedName(TryLockClient client) {
    ClusterKeys keys = new ClusterKeys(cluster, client);
    heldKey = keys.findKey(HELD);
    return keys.findNamesInSlotOf(heldKey)
        .findFirst()
        .orElseThrow(
            () -> new IllegalStateException("No other name shares the slot of " + heldKey));
  }

  @Override
  public void close() {
    cluster.close();
  }
}
