package dev.baton.jdbc.dns;

import dev.baton.internal.support.HostResolver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.List;

/** Replaces an address from the JVM's cache that its host name no longer has. */
final class ResolvingSocket extends Socket {
  @Override
  public void connect(SocketAddress endpoint, int timeoutMillis) throws IOException {
    // A driver leaves a name unresolved for a SOCKS proxy.
    if (endpoint instanceof InetSocketAddress cached && !cached.isUnresolved()) {
      List<InetAddress> addresses = HostResolver.resolve(cached.getHostString());
      if (!addresses.contains(cached.getAddress())) {
        super.connect(new InetSocketAddress(addresses.getFirst(), cached.getPort()), timeoutMillis);
        return;
      }
    }
    super.connect(endpoint, timeoutMillis);
  }
}
