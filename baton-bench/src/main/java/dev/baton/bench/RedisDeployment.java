package dev.baton.bench;

import dev.baton.testkit.RedisServer;
import io.lettuce.core.RedisClient;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.redisson.Redisson;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.integration.redis.util.RedisLockRegistry;
import redis.clients.jedis.Jedis;

/** Any topology of Redis servers. */
interface RedisDeployment extends Deployment {
  List<Class<?>> LIBRARIES =
      List.of(
          Redisson.class,
          RedisLockRegistry.class,
          StringRedisTemplate.class,
          RedisClient.class,
          Jedis.class);

  List<RedisServer> servers();

  @Override
  default List<Class<?>> getLibraryClasses() {
    return LIBRARIES;
  }

  @Override
  default Duration cpuTime() {
    return servers().stream().map(RedisServer::cpuTime).reduce(Duration.ZERO, Duration::plus);
  }

  @Override
  default String getCommandUnit() {
    return "commands, with those that scripts run,";
  }

  @Override
  default long countCommands() {
    return servers().stream()
        .map(server ->
            RedisServers.readInfo(server, "stats").getProperty("total_commands_processed"))
        .mapToLong(Long::parseLong)
        .sum();
  }

  @Override
  default List<Gauge> createSizeGauges() {
    return List.of(
        new Gauge(
            "Fields", Gauge.ENTRY_COUNT_TOLERANCE, () -> (double) readHashContents().count() / 2),
        new Gauge(
            "Bytes of fields and values",
            1000,
            () -> readHashContents().mapToInt(String::length).sum()));
  }

  /** Returns alternating fields and values. Every key on the servers is one of Baton's hashes. */
  private Stream<String> readHashContents() {
    return servers().stream()
        .flatMap(server ->
            RedisServers.callForStrings(server, "KEYS", "*")
                .flatMap(key -> RedisServers.callForStrings(server, "HGETALL", key)));
  }
}
