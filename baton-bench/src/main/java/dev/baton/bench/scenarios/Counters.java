package dev.baton.bench.scenarios;

import dev.baton.bench.clients.JedisConnections;
import redis.clients.jedis.Jedis;

/** One thread's connection to Redis counters that lose updates without mutual exclusion. */
public final class Counters implements AutoCloseable {
  private final Jedis jedis;

  public Counters(String url) {
    jedis = JedisConnections.to(url);
  }

  public void reset() {
    jedis.flushDB();
  }

  long read(int counter) {
    String value = jedis.get(key(counter));
    return value == null ? 0 : Long.parseLong(value);
  }

  void add(int counter, long amount) {
    jedis.set(key(counter), Long.toString(read(counter) + amount));
  }

  private static String key(int counter) {
    return "counter:" + counter;
  }

  @Override
  public void close() {
    jedis.close();
  }
}
