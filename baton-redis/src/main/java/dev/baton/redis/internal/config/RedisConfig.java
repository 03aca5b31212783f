package dev.baton.redis.internal.config;

import dev.baton.spi.StoreSettings;
import java.time.Duration;

/** The URL and the builder's settings, validated against each other. */
public record RedisConfig(RedisUrl url, StoreSettings store) {

  public static RedisConfig of(StoreSettings store) {
    RedisConfig config = new RedisConfig(RedisUrlParser.parse(store.url()), store);
    var _ = store.resolveGrace(config.url.grace());
    if (store.sslContext() != null && !config.url.tls()) {
      throw new IllegalArgumentException(
          "An sslContext is set, but the URL's scheme has no TLS. Start the URL with rediss instead of redis.");
    }
    return config;
  }

  public Duration grace() {
    return store.resolveGrace(url.grace());
  }
}
