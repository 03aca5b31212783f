package dev.baton.redis;

import static java.util.stream.Collectors.joining;

import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.ProxiedConnection;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.conformance.ServerFixture;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Redis in any topology, as the conformance suite sees it. */
abstract class RedisFixture implements ServerFixture {
  /** Two fields per hash, which appear when its first expired session is evicted. */
  private static final Set<Object> EVICTION_COUNTERS = Set.of("evictions", "swept");

  /** No grace, because every test starts on empty servers and would wait for it. */
  static final String OPTIONS = "?grace=0";

  /** The servers that store locks. */
  abstract List<RedisServer> servers();

  /** Returns the URL without options. */
  abstract String getBaseUrl();

  @Override
  public List<Integer> ports() {
    return servers().stream().map(RedisServer::port).toList();
  }

  @Override
  public String url() {
    return createUrl(OPTIONS);
  }

  @Override
  public String getProxiedUrl(String host, FaultProxy proxy) {
    return createUrl(
        ports().stream()
            .map(port -> "127.0.0.1:" + port + "/" + host + ":" + proxy.portFor(port))
            .collect(joining(",", OPTIONS + "&via=", "")));
  }

  @Override
  public String createUnauthorizedUrl(String password) {
    servers().forEach(server -> server.call("CONFIG", "SET", "requirepass", "something-else"));
    return url().replace("//", "//:" + password + "@");
  }

  @Override
  public long countStoredEntries() {
    return servers().stream().mapToLong(RedisFixture::countFields).sum();
  }

  @Override
  public boolean isGrantNotificationConnection(ProxiedConnection connection) {
    return connection.getInitialBytes().contains("\nSUBSCRIBE\r");
  }

  @Override
  public int getNotificationConnectionCount() {
    return 1;
  }

  @Override
  public boolean isDiscoveryConnection(ProxiedConnection connection) {
    return Stream.of("\nMYID\r", "\nconfirm\r", "\n+switch-master\r")
        .anyMatch(connection.getInitialBytes()::contains);
  }

  @Override
  public void kill() {
    servers().forEach(RedisServer::kill);
  }

  @Override
  public void restart() {
    servers().forEach(RedisServer::restart);
  }

  @Override
  public void suspend() {
    servers().forEach(RedisServer::suspend);
  }

  @Override
  public void resume() {
    servers().forEach(RedisServer::resume);
  }

  @Override
  public void close() {
    servers().forEach(RedisServer::close);
  }

  /** The options go before the name of a Sentinel's primary. */
  private String createUrl(String options) {
    return getBaseUrl().replaceFirst("(?=#)|$", options);
  }

  private static long countFields(RedisServer server) {
    List<?> keys = (List<?>) server.call("KEYS", "*");
    return keys.stream()
        .flatMap(key -> ((List<?>) server.call("HKEYS", (String) key)).stream())
        .filter(field -> !EVICTION_COUNTERS.contains(field))
        .count();
  }
}
