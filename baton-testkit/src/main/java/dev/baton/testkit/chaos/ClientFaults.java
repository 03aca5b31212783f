package dev.baton.testkit.chaos;

import dev.baton.testkit.ChildJvm;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.ProxiedConnection;
import java.util.List;
import java.util.function.BiConsumer;

/** The faults that apply to every store: those of its clients and their network links. */
record ClientFaults(List<ChaosClient> clients, List<ChaosClient.Child> children) {

  List<Fault> createFaults() {
    return List.of(
        new Fault(
            "child killed",
            faultRandom ->
                faultRandom.pick(children).killAndReplace(faultRandom.random().nextLong())),
        new Fault("child suspended past its lease", this::suspendChild),
        createLinkFault("link partitioned", 2, (proxy, faultRandom) -> proxy.partition()),
        createLinkFault("requests blocked", 2, (proxy, faultRandom) -> proxy.blockRequests()),
        createLinkFault("replies blocked", 2, (proxy, faultRandom) -> proxy.blockReplies()),
        createLinkFault(
            "link delayed",
            1,
            (proxy, faultRandom) ->
                proxy.delay(faultRandom.lease().dividedBy(faultRandom.random().nextInt(2, 20)))),
        createLinkFault("link reset", 0.2, (proxy, faultRandom) -> proxy.reset()),
        createLinkFault("reply dropped", 0.5, ClientFaults::dropReply),
        createLinkFault(
            "requests delivered late", 1, (proxy, faultRandom) -> proxy.holdRequests()));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The link heals after a time, reply or not.
  private static void dropReply(FaultProxy proxy, FaultRandom faultRandom) {
    proxy.dropNextReply(
        faultRandom.random().nextBoolean()
            ? ProxiedConnection::reset
            : ProxiedConnection::partition);
  }

  private void suspendChild(FaultRandom faultRandom) {
    ChildJvm jvm = faultRandom.pick(children).jvm();
    jvm.suspend();
    faultRandom.sleepLeases(1.2, 2);
    jvm.resume();
  }

  /** Injects a fault into one client's links to one, some or all servers. */
  private Fault createLinkFault(
      String kind, double maxLeases, BiConsumer<FaultProxy, FaultRandom> injector) {
    return new Fault(
        kind,
        faultRandom -> {
          List<ProxyLink> links = faultRandom.pick(clients).links;
          int count =
              faultRandom.pick(
                  List.of(1, faultRandom.random().nextInt(links.size()) + 1, links.size()));
          List<ProxyLink> affected = faultRandom.pickDistinct(links, count);
          affected.forEach(link -> injector.accept(link.proxy, faultRandom));
          faultRandom.sleepLeases(maxLeases / 4, maxLeases);
          affected.forEach(ProxyLink::heal);
        });
  }
}
