package dev.baton.redis.internal.script;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.config.RedisUrl;
import dev.baton.redis.internal.connection.HashSlots;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32;

/**
 * The keys of the shards, and the mapping from names to shards. Both are part of the stored format.
 */
public final class ShardKeys {
  private static final int CLUSTER_SHARD_COUNT = 16;

  private ShardKeys() {}

  public static List<String> of(RedisConfig config) {
    String key = config.store().namespace() + ":locks";
    return config.url().kind() == RedisUrl.Kind.CLUSTER
        ? IntStream.range(0, CLUSTER_SHARD_COUNT)
            .mapToObj(index -> key + ":{" + findHashTag(index) + "}")
            .toList()
        : List.of(key);
  }

  public static int indexOf(String name, int shardCount) {
    if (shardCount == 1) {
      return 0;
    }
    CRC32 checksum = new CRC32();
    checksum.update(name.getBytes(UTF_8));
    return (int) (checksum.getValue() % shardCount);
  }

  /** Returns the lowest hash tag whose slot is near the middle of the shard's slot range. */
  private static int findHashTag(int shardIndex) {
    int rangeSize = HashSlots.SLOT_COUNT / CLUSTER_SHARD_COUNT;
    int middleSlot = shardIndex * rangeSize + rangeSize / 2;
    return HashSlots.findLowestTag(slot -> Math.abs(slot - middleSlot) <= rangeSize / 16);
  }
}
