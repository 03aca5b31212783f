/** The store for Redis and Valkey. It contains a relocated copy of Jedis. */
module dev.baton.redis {
  requires transitive dev.baton;
  requires org.slf4j;

  exports dev.baton.redis;

  provides dev.baton.spi.StoreProvider with
      dev.baton.redis.internal.RedisStoreProvider;
}
