package dev.baton.internal.support;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import java.security.Security;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * Resolves the host names of stores by the TTL of their DNS records. The JVM caches every answer
 * for 30 s, and so would lead a client to a replaced primary for longer than its lease.
 * Thread-safe.
 *
 * <p>The platform's resolver gets the names that DNS does not serve, such as those of the hosts
 * file. It gets all names if the security property {@code networkaddress.cache.ttl} is 0, or the
 * system property {@code jdk.net.hosts.file} replaces DNS.
 */
public final class HostResolver {
  private static final Pattern LITERAL_OR_LOCALHOST =
      Pattern.compile("[\\d.]*|.*:.*|(.*\\.)?localhost\\.?", Pattern.CASE_INSENSITIVE);
  private static final long DNS_RETRY_INTERVAL_NANOS = Duration.ofSeconds(30).toNanos();

  private static final Set<String> DNS_HOSTS = ConcurrentHashMap.newKeySet();

  /** When DNS last failed for each name that the platform resolves. A failure can take seconds. */
  private static final Map<String, Long> DNS_FAILURE_NANOS = new ConcurrentHashMap<>();

  private HostResolver() {}

  /** Returns at least one address. Each has {@code host} as its host name, for TLS. */
  public static List<InetAddress> resolve(String host) throws UnknownHostException {
    Long failedAtNanos = DNS_FAILURE_NANOS.get(host);
    if (LITERAL_OR_LOCALHOST.matcher(host).matches()
        || "0".equals(Security.getProperty("networkaddress.cache.ttl"))
        || System.getProperty("jdk.net.hosts.file") != null
        || (failedAtNanos != null
            && Ticker.SYSTEM.nanoTime() - failedAtNanos < DNS_RETRY_INTERVAL_NANOS)) {
      return List.of(InetAddress.getAllByName(host));
    }
    try {
      List<InetAddress> addresses = DnsClient.lookUp(host);
      DNS_HOSTS.add(host);
      return addresses;
    } catch (UnknownHostException e) {
      if (DNS_HOSTS.contains(host)) {
        // The JVM's cached answer can be older than the last one from DNS.
        throw e;
      }
      List<InetAddress> addresses = List.of(InetAddress.getAllByName(host));
      DNS_FAILURE_NANOS.put(host, Ticker.SYSTEM.nanoTime());
      return addresses;
    }
  }

  /** Returns a socket to the first address of {@code host} that accepts the connection. */
  public static Socket connect(String host, int port, int timeoutMillis) throws IOException {
    List<InetAddress> addresses = resolve(host);
    for (int index = 0; ; index++) {
      Socket socket = new Socket();
      try {
        socket.connect(new InetSocketAddress(addresses.get(index), port), timeoutMillis);
        return socket;
      } catch (IOException e) {
        socket.close();
        if (index == addresses.size() - 1) {
          throw e;
        }
      }
    }
  }
}
