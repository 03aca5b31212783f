package dev.baton.testkit.chaos;

import dev.baton.testkit.FaultProxy;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntPredicate;

/** The links between all clients and all servers, which are named by their ports. */
public final class Network {
  private static final List<Consumer<FaultProxy>> PARTITION_FAULTS =
      List.of(FaultProxy::partition, FaultProxy::blockRequests, FaultProxy::blockReplies);

  private final List<List<ProxyLink>> clients;

  Network(List<List<ProxyLink>> clients) {
    this.clients = clients;
  }

  /** Applies {@code fault} to every client's link to one server, until {@link #heal}. */
  public void injectFault(int serverPort, Consumer<FaultProxy> fault) {
    clients.forEach(links -> injectNetworkFault(links, port -> port == serverPort, fault));
  }

  /**
   * Lets some clients reach only the servers in {@code isolatedPorts}, until {@link #heal}. Each
   * other client loses those servers or, with probability 1/4, reaches both sides.
   */
  public void partition(IntPredicate isolatedPorts, FaultRandom faultRandom) {
    List<List<ProxyLink>> isolatedClients =
        faultRandom.pickDistinct(clients, faultRandom.random().nextInt(1, clients.size()));
    for (List<ProxyLink> links : clients) {
      if (isolatedClients.contains(links)) {
        injectNetworkFault(links, isolatedPorts.negate(), FaultProxy::partition);
      } else if (faultRandom.random().nextInt(4) > 0) {
        injectNetworkFault(links, isolatedPorts, FaultProxy::partition);
      }
    }
  }

  /** Partitions each client from a random server, in one direction or both, until {@link #heal}. */
  public void partitionRandomly(FaultRandom faultRandom) {
    clients.forEach(
        links -> faultRandom.pick(links).injectNetworkFault(faultRandom.pick(PARTITION_FAULTS)));
  }

  /** Applies {@code fault} to all links of one random client, until {@link #heal}. */
  public void injectClientFault(FaultRandom faultRandom, Consumer<FaultProxy> fault) {
    injectNetworkFault(faultRandom.pick(clients), _ -> true, fault);
  }

  /** Sends all clients' new connections for {@code serverPort} to {@code newPort}, permanently. */
  public void moveAddress(int serverPort, int newPort) {
    clients.forEach(links -> links.forEach(link -> link.proxy.redirect(serverPort, newPort)));
  }

  public void heal() {
    clients.forEach(links -> links.forEach(ProxyLink::repairNetworkFault));
  }

  private static void injectNetworkFault(
      List<ProxyLink> links, IntPredicate servers, Consumer<FaultProxy> fault) {
    links.stream()
        .filter(link -> servers.test(link.serverPort))
        .forEach(link -> link.injectNetworkFault(fault));
  }
}
