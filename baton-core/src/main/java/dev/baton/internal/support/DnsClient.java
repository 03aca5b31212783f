package dev.baton.internal.support;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.xbill.DNS.Cache;
import org.xbill.DNS.ExtendedResolver;
import org.xbill.DNS.Lookup;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.Resolver;
import org.xbill.DNS.SimpleResolver;
import org.xbill.DNS.Type;
import org.xbill.DNS.hosts.HostsFileParser;
import org.xbill.DNS.io.IoClientFactory;
import org.xbill.DNS.io.TcpIoClient;
import org.xbill.DNS.io.UdpIoClient;

/**
 * Looks names up with dnsjava, on the system's name servers and search domains.
 *
 * <p>All I/O runs on the calling thread. By default, dnsjava depends on the common pool, which an
 * application can exhaust, and on a thread that outlives the client and stops at JVM shutdown,
 * while locks may still be held.
 */
final class DnsClient {
  private static final Duration QUERY_TIMEOUT = Duration.ofSeconds(1);
  private static final Cache CACHE = createCache();
  private static final Resolver RESOLVER = createResolver();
  private static final HostsFileParser HOSTS_FILE = new HostsFileParser();

  private DnsClient() {}

  /**
   * Returns the IPv4 and IPv6 addresses of {@code host}, in the JVM's order of preference.
   *
   * @throws UnknownHostException if DNS has none, or the hosts file overrides DNS
   */
  static List<InetAddress> lookUp(String host) throws UnknownHostException {
    try {
      Name absoluteName = Name.fromString(host, Name.root);
      if (HOSTS_FILE.getAddressForHost(absoluteName, Type.A).isPresent()
          || HOSTS_FILE.getAddressForHost(absoluteName, Type.AAAA).isPresent()) {
        throw new IOException("it is in the hosts file");
      }
      List<InetAddress> addresses = new ArrayList<>();
      boolean prefersIpv6 = Boolean.getBoolean("java.net.preferIPv6Addresses");
      Lookup lookup = query(host, prefersIpv6 ? Type.AAAA : Type.A, addresses);
      if (lookup.getResult() != Lookup.TRY_AGAIN) {
        var _ = query(host, prefersIpv6 ? Type.A : Type.AAAA, addresses);
      }
      if (addresses.isEmpty()) {
        throw new IOException(lookup.getErrorString());
      }
      return addresses;
    } catch (IOException e) {
      throw new UnknownHostException(host + ": " + e.getMessage());
    }
  }

  private static Lookup query(String host, int type, List<InetAddress> addresses)
      throws IOException {
    Lookup lookup = new Lookup(host, type);
    lookup.setResolver(RESOLVER);
    lookup.setCache(CACHE);
    lookup.setHostsFileParser(null);
    lookup.setCycleResults(false);
    var records = lookup.run();
    for (int index = 0; records != null && index < records.length; index++) {
      addresses.add(InetAddress.getByAddress(host, records[index].rdataToWireCanonical()));
    }
    return lookup;
  }

  private static Cache createCache() {
    Cache cache = new Cache();
    // A record can be missing for a moment during a failover.
    cache.setMaxNCache(1);
    return cache;
  }

  private static Resolver createResolver() {
    ExtendedResolver resolver =
        new ExtendedResolver() {
          @Override
          public CompletionStage<Message> sendAsync(Message query) {
            return sendAsync(query, Runnable::run);
          }
        };
    resolver.setRetries(2);
    for (Resolver server : resolver.getResolvers()) {
      server.setTimeout(QUERY_TIMEOUT);
      ((SimpleResolver) server).setIoClientFactory(new BlockingIo());
    }
    return resolver;
  }

  private static final class BlockingIo implements IoClientFactory {
    @Override
    public UdpIoClient createOrGetUdpClient() {
      return (_, server, _, query, maxLength, _) -> {
        try (DatagramSocket socket = new DatagramSocket()) {
          socket.setSoTimeout((int) QUERY_TIMEOUT.toMillis());
          socket.connect(server);
          socket.send(new DatagramPacket(query, query.length));
          DatagramPacket reply = new DatagramPacket(new byte[maxLength], maxLength);
          socket.receive(reply);
          return CompletableFuture.completedFuture(
              Arrays.copyOf(reply.getData(), reply.getLength()));
        } catch (IOException e) {
          return CompletableFuture.failedFuture(e);
        }
      };
    }

    @Override
    public TcpIoClient createOrGetTcpClient() {
      return (_, server, _, query, _) -> exchangeOverTcp(server, query);
    }

    private static CompletableFuture<byte[]> exchangeOverTcp(
        InetSocketAddress server, byte[] query) {
      try (Socket socket = new Socket()) {
        socket.setSoTimeout((int) QUERY_TIMEOUT.toMillis());
        socket.connect(server, (int) QUERY_TIMEOUT.toMillis());
        ByteBuffer frame = ByteBuffer.allocate(Short.BYTES + query.length);
        socket.getOutputStream().write(frame.putShort((short) query.length).put(query).array());
        DataInputStream input = new DataInputStream(socket.getInputStream());
        return CompletableFuture.completedFuture(input.readNBytes(input.readUnsignedShort()));
      } catch (IOException e) {
        return CompletableFuture.failedFuture(e);
      }
    }
  }
}
