package dev.baton.springtests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.spring.CurrentLease;
import dev.baton.spring.WithLock;
import dev.baton.testkit.ChildJvm;
import dev.baton.testkit.ChildProcess;
import dev.baton.testkit.RedisServer;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

/** An application with none of the optional libraries, or only one Redis client. */
@Timeout(90)
class BareAppTest {
  private static final Pattern STARTER_AND_ITS_DEPENDENCIES =
      Pattern.compile(
          "context-propagation|baton-(core|redis|spring-boot-starter)|test-classes|slf4j-api|logback-|commons-logging"
              + "|micrometer-(observation|commons)/|spring-(core|jcl|beans|context|aop|expression)/"
              + "|/spring-boot(-autoconfigure)?/");
  private static final Pattern JEDIS =
      Pattern.compile("/redis/clients/|/commons-pool2/|/gson/|/org/json/");
  private static final Pattern LETTUCE =
      Pattern.compile(
          "/io/lettuce/|/io/netty/|/reactor-core/|/reactive-streams/|/redis-authx-core/");
  private static final Pattern SPRING_DATA_REDIS =
      Pattern.compile(
          "/spring-data-(redis|keyvalue|commons)/|/spring-(tx|oxm|messaging)/|/spring-boot-data-redis/");

  @EnableAutoConfiguration
  static class Bare {
    @WithLock(key = "'job'", waitFor = "30s")
    public long token() {
      return CurrentLease.get().token();
    }

    public static void main(String[] args) {
      try (var context = SpringApplication.run(Bare.class, args)) {
        System.out.println("token " + context.getBean(Bare.class).token());
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"none,false", "none,true", "lettuce,false", "jedis,false"})
  void applicationWithAtMostOneRedisClientUsesRedisProperties(String client, boolean asUrl)
      throws Exception {
    String classPath = buildClassPath(client);
    try (RedisServer redis = RedisServer.start()) {
      List<String> command = new ArrayList<>();
      command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
      command.addAll(ChildJvm.LIGHTWEIGHT_OPTIONS);
      command.addAll(List.of("-cp", classPath, Bare.class.getName()));
      redis.call("ACL", "SETUSER", "shop", "on", ">p@ss/+", "~*", "&*", "+@all");
      TestApplication settings = new TestApplication().set("baton.grace", 0);
      if (asUrl) {
        settings.set(
            "spring.data.redis.url",
            redis.url().replace("//", "//shop:p%40ss%2F+@") + "/4?timeout=5s");
      } else {
        settings
            .redisAt(redis.port())
            .set("spring.data.redis.username", "shop")
            .set("spring.data.redis.password", "p@ss/+")
            .set("spring.data.redis.database", 4);
      }
      command.addAll(List.of(settings.arguments()));
      try (ChildProcess app =
          ChildProcess.start(new ProcessBuilder(command).redirectErrorStream(true))) {
        assertThat(new String(app.process().getInputStream().readAllBytes(), UTF_8))
            .containsPattern("token \\d{16}");
      }
      assertThat((String) redis.call("INFO", "keyspace")).contains("db4:").doesNotContain("db0:");
    }
  }

  private static String buildClassPath(String client) {
    String fullClassPath = System.getProperty("java.class.path");
    Predicate<String> included = STARTER_AND_ITS_DEPENDENCIES.asPredicate();
    // Before the package phase, baton-redis is a directory without its shaded Jedis.
    if (client.equals("jedis") || fullClassPath.contains("baton-redis/target/classes")) {
      included = included.or(JEDIS.asPredicate());
    }
    if (client.equals("lettuce")) {
      included = included.or(LETTUCE.asPredicate());
    }
    if (!client.equals("none")) {
      included = included.or(SPRING_DATA_REDIS.asPredicate());
    }
    return Stream.of(fullClassPath.split(File.pathSeparator))
        .filter(included)
        .filter(entry -> !entry.contains("spring-boot-micrometer"))
        .collect(joining(File.pathSeparator));
  }
}
