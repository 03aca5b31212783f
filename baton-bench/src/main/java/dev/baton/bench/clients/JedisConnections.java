package dev.baton.bench.clients;

import java.net.URI;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;

/** A single Jedis connection that speaks RESP2. */
public final class JedisConnections {
  private JedisConnections() {}

  public static Jedis to(String url) {
    return new Jedis(
        URI.create(url), DefaultJedisClientConfig.builder().autoNegotiateProtocol(false).build());
  }
}
