package dev.baton.redis.internal.script;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.connection.HashSlots;
import dev.baton.spi.StoreSettings;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Clients of different releases must agree on these, or they would not exclude each other. */
class ShardKeysTest {

  @Test
  void clusterHasOneKeyInEachSixteenthOfItsSlots() {
    Duration lease = Duration.ofSeconds(10);
    List<String> keys =
        ShardKeys.of(
            RedisConfig.of(new StoreSettings("redis-cluster://h", "ns", lease, lease, null)));
    for (int shard = 0; shard < 16; shard++) {
      assertThat(HashSlots.getSlot(keys.get(shard)) / 1024).isEqualTo(shard);
    }
    assertThat(keys)
        .map(key -> key.replaceAll("ns:locks:\\{(\\d+)}", "$1"))
        .containsExactly(
            "18", "3", "65", "223", "19", "2", "64", "222", "265", "23", "218", "49", "264", "22",
            "219", "48");
  }

  @Test
  void shardIndexIsTheChecksumOfTheName() {
    // The check value of CRC-32 is 0xCBF43926.
    assertThat(ShardKeys.indexOf("123456789", 16)).isEqualTo(6);
  }
}
