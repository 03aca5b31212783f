package dev.baton.spring.internal.config;

import dev.baton.spi.LockStore;
import dev.baton.spi.Store;
import dev.baton.spi.StoreProvider;
import dev.baton.spi.StoreSettings;
import dev.baton.spring.internal.config.RedisConnectionSettings.Tls;
import dev.baton.spring.internal.config.RedisConnectionSettingsResolver.Resolution;
import java.time.Duration;
import java.util.ServiceLoader;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * The application's Redis as a store. It is resolved when it is first opened, so an application
 * whose {@code BatonCustomizer} sets another store is not refused for its Redis client.
 */
final class ApplicationRedisStore implements Store {
  private static final Logger log = LoggerFactory.getLogger(ApplicationRedisStore.class);

  private final ConfigurableApplicationContext context;
  private final @Nullable Duration grace;
  private @Nullable Resolution resolution;

  /** A null {@code grace} stands for the lease, or for 0 on an ephemeral container. */
  ApplicationRedisStore(ConfigurableApplicationContext context, @Nullable Duration grace) {
    this.context = context;
    this.grace = grace;
  }

  @Override
  public LockStore open(StoreSettings settings, ScheduledExecutorService timer) {
    if (resolution == null) {
      resolution = new RedisConnectionSettingsResolver(context).resolve();
      log.info("Baton locks on {}, from {}", resolution.settings(), resolution.source());
    }
    Tls tls = resolution.settings().tls();
    StoreSettings resolved =
        new StoreSettings(
            StoreUrls.withGrace(
                resolution.settings().toUrl(),
                grace == null && resolution.ephemeral() ? Duration.ZERO : grace),
            settings.namespace(),
            settings.lease(),
            settings.storeTimeout(),
            settings.sslContext() != null || tls == null ? settings.sslContext() : tls.context());
    return ServiceLoader.load(StoreProvider.class, Store.class.getClassLoader()).stream()
        .map(ServiceLoader.Provider::get)
        .filter(provider -> provider.schemes().contains("redis"))
        .findFirst()
        .orElseThrow(() ->
            new IllegalStateException(
                "Add the dependency dev.baton:baton-redis, or set baton.url."))
        .open(resolved, timer);
  }
}
