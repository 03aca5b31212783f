package dev.baton.redis.internal.config;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a Redis URL.
 *
 * @param verifyHostname whether a server's TLS certificate must name its host
 * @param grace null for the default, which is the lease
 * @param primaryName the name under which the Sentinels monitor the primary; empty without them
 * @param via maps an announced endpoint to the endpoint at which this client reaches it
 */
public record RedisUrl(
    Kind kind,
    List<Endpoint> endpoints,
    boolean tls,
    boolean verifyHostname,
    Credentials credentials,
    @Nullable Duration grace,
    boolean restartCheck,
    String primaryName,
    Credentials sentinelCredentials,
    Map<Endpoint, Endpoint> via) {

  /** The topology, which the scheme selects. */
  public enum Kind {
    SINGLE("", 6379, "host[:port][/database][?grace=10s]"),
    SENTINEL("-sentinel", 26379, "host[:port],host[:port],…[/database]#name"),
    CLUSTER("-cluster", 6379, "host[:port],host[:port],…"),
    QUORUM("-quorum", 6379, "host[:port],host[:port],host[:port],…[/database]");

    public final String schemeSuffix;
    final int defaultPort;
    final String syntax;

    Kind(String schemeSuffix, int defaultPort, String syntax) {
      this.schemeSuffix = schemeSuffix;
      this.defaultPort = defaultPort;
      this.syntax = syntax;
    }
  }

  /** Returns the endpoint to connect to for {@code server}, after applying {@link #via}. */
  public Endpoint resolveVia(Endpoint server) {
    return via.getOrDefault(
        new Endpoint(server.host().toLowerCase(Locale.ROOT), server.port()), server);
  }

  @Override
  public String toString() {
    return "Redis at " + endpoints;
  }
}
