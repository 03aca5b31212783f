package dev.baton.testkit.conformance;

import dev.baton.Baton;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.ProxiedConnection;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A topic of the conformance suite that needs a server. */
interface ServerContract extends Contract {
  ServerFixture server();

  default FaultProxy startProxy() {
    return context().register(FaultProxy.to(server().ports()));
  }

  default String getProxiedUrl(FaultProxy proxy) {
    return server().getProxiedUrl("127.0.0.1", proxy);
  }

  /** Drops the next reply on any connection that is not used for topology discovery. */
  default CompletableFuture<Void> dropNextReply(
      FaultProxy proxy, Consumer<ProxiedConnection> fault) {
    return proxy.dropNextReply(connection -> !server().isDiscoveryConnection(connection), fault);
  }

  default Baton connectThrough(FaultProxy proxy) {
    return context().connect(builder -> builder.url(getProxiedUrl(proxy)));
  }
}
