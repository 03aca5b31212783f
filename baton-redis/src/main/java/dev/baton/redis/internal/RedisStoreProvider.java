package dev.baton.redis.internal;

import static java.util.stream.Collectors.toSet;

import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.config.RedisUrl;
import dev.baton.redis.internal.discovery.ClusterQuery;
import dev.baton.redis.internal.discovery.SentinelQuery;
import dev.baton.redis.internal.quorum.QuorumStore;
import dev.baton.redis.internal.script.ShardKeys;
import dev.baton.redis.internal.store.RedisStore;
import dev.baton.spi.LockStore;
import dev.baton.spi.StoreProvider;
import dev.baton.spi.StoreSettings;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;

/** Serves every kind of Redis URL, each also over TLS. */
public final class RedisStoreProvider implements StoreProvider {

  @Override
  public Set<String> schemes() {
    return Stream.of(RedisUrl.Kind.values())
        .flatMap(kind -> Stream.of("redis" + kind.schemeSuffix, "rediss" + kind.schemeSuffix))
        .collect(toSet());
  }

  @Override
  public LockStore open(StoreSettings store, ScheduledExecutorService timer) {
    RedisConfig config = RedisConfig.of(store);
    RedisUrl url = config.url();
    List<String> keys = ShardKeys.of(config);
    return switch (url.kind()) {
      case SINGLE -> RedisStore.openFixed(url.endpoints().get(0), config, timer, () -> {});
      case SENTINEL ->
          RedisStore.openDiscovered(new SentinelQuery(url, keys.get(0)), config, timer);
      case CLUSTER -> RedisStore.openDiscovered(new ClusterQuery(url, keys), config, timer);
      case QUORUM -> new QuorumStore(config, timer);
    };
  }
}
