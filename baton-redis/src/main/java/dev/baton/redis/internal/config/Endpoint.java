package dev.baton.redis.internal.config;

/** The host and TCP port of a server. An IPv6 {@code host} has no brackets. */
public record Endpoint(String host, int port) {
  @Override
  public String toString() {
    return host + ":" + port;
  }
}
