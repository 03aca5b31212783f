package dev.baton.redis.internal;

import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.script.ShardKeys;
import dev.baton.spi.StoreSettings;
import java.time.Duration;
import java.util.List;

/** Finds the hashes of the locks that a chaos run uses, so that its faults affect them. */
public final class ChaosShards {
  private ChaosShards() {}

  public static List<String> getShardKeys(String url, List<String> names) {
    Duration anyDuration = Duration.ofSeconds(1);
    List<String> keys =
        ShardKeys.of(
            RedisConfig.of(new StoreSettings(url, "baton", anyDuration, anyDuration, null)));
    return names.stream().map(name -> keys.get(ShardKeys.indexOf(name, keys.size()))).toList();
  }
}
