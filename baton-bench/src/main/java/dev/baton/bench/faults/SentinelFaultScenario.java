package dev.baton.bench.faults;

import dev.baton.testkit.SentinelGroup;

/** A primary with two replicas and three Sentinels, which fails over. */
final class SentinelFaultScenario implements FaultScenario {
  private final SentinelGroup group = SentinelGroup.start(FaultScenario.serverOptions());
  private final Failover failover;

  SentinelFaultScenario(Failover.ReplicationFault replicationFault) {
    failover = new Failover(replicationFault);
  }

  @Override
  public String url() {
    return group.url();
  }

  @Override
  public void beforeGrant() {
    group.awaitHealthy();
    failover.stopReplication(group.primary(), group.servers(), HELD);
  }

  @Override
  public void injectFault() {
    failover.killPrimary();
  }

  @Override
  public void close() {
    group.close();
  }
}
