package dev.baton.bench.faults;

import dev.baton.bench.EnumNames;

/** A row of the table. */
public enum Fault {
  FLUSH("Flush"),
  EMPTY_RESTART("Empty restart"),
  OLD_SNAPSHOT("Restart from an old snapshot"),
  EVICTION("`volatile-lru` eviction"),
  SENTINEL_LINK_DOWN("Sentinel failover, replicas disconnected"),
  SENTINEL_LINK_STALLED("Sentinel failover, replicas stalled"),
  CLUSTER_LINK_DOWN("Cluster failover, replica disconnected"),
  CLUSTER_LINK_STALLED("Cluster failover, replica stalled"),
  SLOT_MOVE("Slot move"),
  HOLDER_CUT_OFF("Holder partitioned"),
  HOLDER_KILLED("Holder killed"),
  QUORUM_RESTART("Quorum of 3, one node restarted empty");

  final String title;

  Fault(String title) {
    this.title = title;
  }

  /** Starts the servers. */
  FaultScenario createScenario() {
    return switch (this) {
      case FLUSH -> StandaloneFaultScenario.flush();
      case EMPTY_RESTART -> StandaloneFaultScenario.emptyRestart();
      case OLD_SNAPSHOT -> StandaloneFaultScenario.oldSnapshot();
      case EVICTION -> StandaloneFaultScenario.eviction();
      case SENTINEL_LINK_DOWN -> new SentinelFaultScenario(Failover.ReplicationFault.DOWN);
      case SENTINEL_LINK_STALLED -> new SentinelFaultScenario(Failover.ReplicationFault.STALLED);
      case CLUSTER_LINK_DOWN -> ClusterFaultScenario.failover(Failover.ReplicationFault.DOWN);
      case CLUSTER_LINK_STALLED -> ClusterFaultScenario.failover(Failover.ReplicationFault.STALLED);
      case SLOT_MOVE -> ClusterFaultScenario.slotMove();
      case HOLDER_CUT_OFF -> StandaloneFaultScenario.holderPartitioned();
      case HOLDER_KILLED -> StandaloneFaultScenario.holderKilled();
      case QUORUM_RESTART -> new QuorumFaultScenario();
    };
  }

  boolean appliesTo(LibraryUnderTest library) {
    return this != QUORUM_RESTART || library == LibraryUnderTest.BATON;
  }

  boolean stopsReplication() {
    return switch (this) {
      case SENTINEL_LINK_DOWN, SENTINEL_LINK_STALLED, CLUSTER_LINK_DOWN, CLUSTER_LINK_STALLED ->
          true;
      default -> false;
    };
  }

  /** If true, another client should get the lock, and the downtime lasts until it does. */
  boolean affectsHolder() {
    return this == HOLDER_CUT_OFF || this == HOLDER_KILLED;
  }

  @Override
  public String toString() {
    return EnumNames.of(this);
  }
}
