package dev.baton.redis.internal.connection;

import java.util.function.IntPredicate;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.util.JedisClusterCRC16;

/** Maps keys to Cluster slots. The tags that it finds are part of the stored format. */
public final class HashSlots {
  public static final int SLOT_COUNT = Protocol.CLUSTER_HASHSLOTS;

  private HashSlots() {}

  public static int getSlot(String key) {
    return JedisClusterCRC16.getSlot(key);
  }

  /**
   * Returns the lowest number whose slot matches {@code slotFilter}. For a single slot, that takes
   * about 16,000 iterations.
   */
  public static int findLowestTag(IntPredicate slotFilter) {
    int tag = 0;
    while (!slotFilter.test(getSlot(Integer.toString(tag)))) {
      tag++;
    }
    return tag;
  }
}
