package dev.baton.redis;

import static java.util.stream.Collectors.joining;

import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.chaos.Fault;
import dev.baton.testkit.chaos.FaultRandom;
import dev.baton.testkit.chaos.Network;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;

/** The chaos run on a quorum of three. */
final class QuorumChaos extends ChaosServers {
  private final List<MovableRedis> nodes = Stream.generate(MovableRedis::new).limit(3).toList();

  QuorumChaos(Duration lease) {
    super(lease);
  }

  @Override
  public String url(IntUnaryOperator proxiedPort) {
    return nodes.stream()
        .map(node -> formatAddress(proxiedPort.applyAsInt(node.addressPort)))
        .collect(joining(",", "redis-quorum://", ""));
  }

  @Override
  public List<Fault> createFaults(Network network) {
    List<Fault> faults = createServerFaults("node", network, this::pickServer);
    faults.add(
        new Fault(
                "node's address moved, old server writable",
                faultRandom -> faultRandom.pick(nodes).moveAddress(network, faultRandom))
            .withDataLoss());
    faults.add(
        new Fault(
                "node down for long",
                faultRandom -> kill(pickServer(faultRandom), faultRandom, 2, 5))
            .withDataLoss());
    faults.add(createNetworkFault("node slow", network, this::slowOneNode));
    faults.add(
        createNetworkFault(
            "node partitioned from all clients",
            network,
            (proxies, faultRandom) ->
                proxies.injectFault(faultRandom.pick(nodes).addressPort, FaultProxy::partition)));
    faults.add(
        createNetworkFault(
            "clients split between a node and the rest", network, this::isolateOneNode));
    faults.add(
        createNetworkFault(
            "clients each partitioned from some server", network, Network::partitionRandomly));
    faults.add(
        createMajorityFault("majority down", RedisServer::kill, ChaosServers::restartEmpty)
            .withDataLoss());
    faults.add(
        createMajorityFault("majority suspended", RedisServer::suspend, RedisServer::resume));
    faults.add(
        createMajorityFault("majority flushed", node -> node.call("FLUSHALL"), node -> {})
            .withDataLoss());
    return faults;
  }

  @Override
  public boolean supportsSemaphores() {
    return false;
  }

  private RedisServer pickServer(FaultRandom faultRandom) {
    return faultRandom.pick(nodes).getServer();
  }

  private void slowOneNode(Network network, FaultRandom faultRandom) {
    Duration roundTrip = lease.dividedBy(faultRandom.random().nextInt(2, 20));
    network.injectFault(faultRandom.pick(nodes).addressPort, proxy -> proxy.delay(roundTrip));
  }

  private void isolateOneNode(Network network, FaultRandom faultRandom) {
    int isolatedPort = faultRandom.pick(nodes).addressPort;
    network.partition(port -> port == isolatedPort, faultRandom);
  }

  private Fault createMajorityFault(
      String kind, Consumer<RedisServer> inject, Consumer<RedisServer> repair) {
    return new Fault(
        kind,
        faultRandom -> {
          List<RedisServer> majority =
              faultRandom.pickDistinct(nodes, faultRandom.random().nextInt(2, 4)).stream()
                  .map(MovableRedis::getServer)
                  .toList();
          majority.forEach(inject);
          faultRandom.sleepLeases(0.1, 2);
          majority.forEach(repair);
        });
  }

  @Override
  public void awaitHealthy() {
    nodes.forEach(node -> node.getServer().call("PING"));
  }

  @Override
  public void close() {
    nodes.forEach(MovableRedis::close);
  }
}
