package dev.baton.testkit;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.baton.internal.support.DaemonThreads;
import java.io.File;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.net.spi.InetAddressResolver;
import java.net.spi.InetAddressResolverProvider;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** A DNS server on loopback for A records, and the options that make a child JVM use only it. */
public final class DnsServer implements AutoCloseable {
  /** The search domain of the child JVM. */
  public static final String DOMAIN = "example.test";

  private static final int HEADER_LENGTH = 12;
  private static final short TYPE_A = 1;
  private static final int AUTHORITATIVE_RESPONSE = 0x8580;
  private static final int NAME_ERROR = 3;

  private record AddressRecord(InetAddress address, int ttlSeconds) {}

  private final DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress());
  private final Map<String, AddressRecord> records = new ConcurrentHashMap<>();

  public DnsServer() throws IOException {
    DaemonThreads.newThread("testkit-dns", this::serve).start();
  }

  /** {@code name} has no trailing dot, and {@code address} is an IPv4 literal. */
  public void setRecord(String name, String address, int ttlSeconds) {
    records.put(name, new AddressRecord(InetAddress.ofLiteral(address), ttlSeconds));
  }

  public void removeRecord(String name) {
    records.remove(name);
  }

  /**
   * Returns the options for {@link ChildJvm}. That JVM's own resolver sends no query, and returns
   * 127.0.0.1 for every name, as if it had cached that answer.
   */
  public List<String> createJvmOptions(Path directory) throws IOException {
    Path services = Files.createDirectories(directory.resolve("META-INF/services"));
    Files.writeString(
        services.resolve(InetAddressResolverProvider.class.getName()),
        LoopbackResolverProvider.class.getName());
    return List.of(
        "-cp",
        directory + File.pathSeparator + System.getProperty("java.class.path"),
        "-Ddns.server=127.0.0.1:" + socket.getLocalPort(),
        "-Ddns.search=" + DOMAIN);
  }

  @Override
  public void close() {
    socket.close();
  }

  private void serve() {
    while (!socket.isClosed()) {
      ProxiedConnection.ignoreIoException(() -> {
        DatagramPacket query = new DatagramPacket(new byte[512], 512);
        socket.receive(query);
        ByteBuffer response = createResponse(ByteBuffer.wrap(query.getData()));
        socket.send(
            new DatagramPacket(response.array(), response.position(), query.getSocketAddress()));
      });
    }
  }

  private ByteBuffer createResponse(ByteBuffer query) {
    StringJoiner name = new StringJoiner(".");
    query.position(HEADER_LENGTH);
    for (int length = query.get(); length > 0; length = query.get()) {
      byte[] label = new byte[length];
      query.get(label);
      name.add(new String(label, US_ASCII));
    }
    short type = query.getShort();
    short recordClass = query.getShort();
    AddressRecord found = records.get(name.toString());
    boolean hasAnswer = found != null && type == TYPE_A;

    ByteBuffer response = ByteBuffer.allocate(512).putShort(query.getShort(0));
    response.putShort((short) (AUTHORITATIVE_RESPONSE | (found == null ? NAME_ERROR : 0)));
    response.putShort((short) 1).putShort((short) (hasAnswer ? 1 : 0)).putInt(0);
    response.put(query.slice(HEADER_LENGTH, query.position() - HEADER_LENGTH));
    if (found != null && hasAnswer) {
      // The answer's name is a pointer to the question's.
      response.putShort((short) (0xC000 | HEADER_LENGTH)).putShort(type).putShort(recordClass);
      response.putInt(found.ttlSeconds()).putShort((short) 4).put(found.address().getAddress());
    }
    return response;
  }

  /** The child JVM's own resolver. */
  public static final class LoopbackResolverProvider extends InetAddressResolverProvider {
    @Override
    public InetAddressResolver get(Configuration configuration) {
      return new InetAddressResolver() {
        @Override
        public Stream<InetAddress> lookupByName(String host, LookupPolicy policy)
            throws UnknownHostException {
          return Stream.of(InetAddress.getByAddress(host, new byte[] {127, 0, 0, 1}));
        }

        @Override
        public String lookupByAddress(byte[] address) {
          return "localhost";
        }
      };
    }

    @Override
    public String name() {
      return "loopback";
    }
  }
}
