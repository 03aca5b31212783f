package dev.baton.testkit.chaos;

import dev.baton.testkit.FaultProxy;
import java.time.Duration;
import java.util.function.Consumer;

/** One client's link to one server. {@link #heal} does not end a network-wide fault. */
final class ProxyLink {
  final int serverPort;
  final FaultProxy proxy;
  private boolean hasNetworkFault;

  ProxyLink(int serverPort) {
    this.serverPort = serverPort;
    this.proxy = FaultProxy.to(serverPort);
  }

  /** Applies a fault that only {@link #repairNetworkFault} ends. */
  synchronized void injectNetworkFault(Consumer<FaultProxy> fault) {
    hasNetworkFault = true;
    fault.accept(proxy);
  }

  synchronized void repairNetworkFault() {
    if (hasNetworkFault) {
      hasNetworkFault = false;
      heal();
    }
  }

  synchronized void heal() {
    if (!hasNetworkFault) {
      proxy.delay(Duration.ZERO);
      proxy.heal();
    }
  }
}
