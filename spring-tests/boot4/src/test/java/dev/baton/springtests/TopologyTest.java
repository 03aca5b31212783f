package dev.baton.springtests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.testkit.ChildProcess;
import dev.baton.testkit.Ports;
import dev.baton.testkit.RedisCluster;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.SentinelGroup;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;

/** Sentinel and Cluster, each from Boot's connection details and from the properties alone. */
@Timeout(120)
class TopologyTest {
  private static final String PASSWORD = "p@ss:w/rd#?%41+&=";
  private static final String SENTINEL_PASSWORD = "other&" + PASSWORD;

  @AutoClose
  private static final SentinelGroup GROUP =
      SentinelGroup.start(
          1,
          buildSingleUserArguments("shop", PASSWORD),
          buildSingleUserArguments("watcher", SENTINEL_PASSWORD));

  @AutoClose
  private static final RedisCluster CLUSTER = RedisCluster.start(3, 0, "--requirepass", PASSWORD);

  @Test
  void usesSentinelWithItsCredentialsAndDatabase() {
    TestApplication app =
        newSentinelApp()
            .set("spring.data.redis.username", "shop")
            .set("spring.data.redis.password", PASSWORD)
            .set("spring.data.redis.database", 3);
    assertLocksIn(app, List.of(GROUP.primary()), 3);
  }

  @Test
  void prefersSentinelToClusterAndTakesOnlyCredentialsAndDatabaseFromTheUrl() {
    TestApplication app =
        newSentinelApp()
            .set("spring.data.redis.cluster.nodes", joinAddresses(CLUSTER.servers()))
            .set("spring.data.redis.url", buildUnreachableUrl("shop") + "/5")
            .set("spring.data.redis.password", "overruled")
            .set("spring.data.redis.database", 3);
    assertLocksIn(app, List.of(GROUP.primary()), 5);
  }

  @Test
  void prefersClusterToTheUrlsAddress() {
    TestApplication app =
        new TestApplication()
            .set("spring.data.redis.cluster.nodes", joinAddresses(CLUSTER.servers()))
            .set("spring.data.redis.url", buildUnreachableUrl(""));
    assertLocksIn(app, CLUSTER.servers(), 0);
  }

  @Test
  void usesSslBundleForSentinel(@TempDir Path directory) throws IOException {
    Certificate certificate = Certificate.createIn(directory);
    int serverPort = Ports.free();
    int sentinelPort = Ports.free();
    Path config =
        Files.writeString(
            directory.resolve("sentinel.conf"),
            "bind 127.0.0.1\nport 0\ntls-replication yes\nsentinel monitor main 127.0.0.1 %d 1\n"
                .formatted(serverPort));
    List<String> command =
        new ArrayList<>(List.of("redis-server", config.toString(), "--sentinel"));
    command.addAll(List.of(certificate.toRedisArguments(sentinelPort)));
    try (RedisServer server = RedisServer.start(certificate.toRedisArguments(serverPort));
        ChildProcess ignored =
            ChildProcess.start(new ProcessBuilder(command).redirectOutput(Redirect.DISCARD))) {
      TestApplication app =
          new TestApplication()
              .set("spring.data.redis.sentinel.master", "main")
              .set("spring.data.redis.sentinel.nodes", "127.0.0.1:" + sentinelPort);
      assertLocksIn(certificate.configureBundle(app), List.of(server), 0);
    }
  }

  @Test
  void usesSslBundleForCluster(@TempDir Path directory) throws IOException {
    Certificate certificate = Certificate.createIn(directory);
    int port = Ports.free();
    String[] arguments =
        certificate.toRedisArguments(
            port,
            "--cluster-enabled",
            "yes",
            "--tls-cluster",
            "yes",
            "--cluster-port",
            String.valueOf(Ports.free()),
            "--cluster-announce-ip",
            "127.0.0.1");
    try (RedisServer node = RedisServer.start(arguments)) {
      node.call("CLUSTER", "ADDSLOTSRANGE", "0", "16383");
      TestApplication app =
          new TestApplication().set("spring.data.redis.cluster.nodes", "127.0.0.1:" + port);
      assertLocksIn(certificate.configureBundle(app), List.of(node), 0);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void usesSentinelConfigurationBean(String client) {
    var configuration =
        new RedisSentinelConfiguration(
            SentinelGroup.NAME, Set.of(joinAddresses(GROUP.sentinels()).split(", ")));
    configuration.setUsername("shop");
    configuration.setPassword(PASSWORD);
    configuration.setSentinelUsername("watcher");
    configuration.setSentinelPassword(SENTINEL_PASSWORD);
    configuration.setDatabase(6);
    TestApplication app =
        RedisAutoConfigurations.newApp().set("spring.data.redis.client-type", client);
    assertLocksIn(app.bean(configuration), true, List.of(GROUP.primary()), 6);
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void usesClusterConfigurationBean(String client) {
    var configuration =
        new RedisClusterConfiguration(List.of(joinAddresses(CLUSTER.servers()).split(", ")));
    configuration.setPassword(PASSWORD);
    TestApplication app =
        RedisAutoConfigurations.newApp().set("spring.data.redis.client-type", client);
    assertLocksIn(app.bean(configuration), true, CLUSTER.servers(), 0);
  }

  @Test
  void missingSentinelSettingIsNamedInError() {
    TestApplication app =
        newSentinelApp().withoutRedisClient().unset("spring.data.redis.sentinel.master");
    assertThat(app.getStartupFailure())
        .contains("spring.data.redis.sentinel.master")
        .doesNotContain(PASSWORD);
  }

  private static TestApplication newSentinelApp() {
    return new TestApplication()
        .set("spring.data.redis.sentinel.master", SentinelGroup.NAME)
        .set("spring.data.redis.sentinel.nodes", joinAddresses(GROUP.sentinels()))
        .set("spring.data.redis.sentinel.username", "watcher")
        .set("spring.data.redis.sentinel.password", SENTINEL_PASSWORD);
  }

  private static void assertLocksIn(TestApplication app, List<RedisServer> servers, int database) {
    app.set("baton.grace", 0);
    assertLocksIn(app, true, servers, database);
    assertLocksIn(app.withoutRedisClient(), false, servers, database);
  }

  private static void assertLocksIn(
      TestApplication app, boolean hasClient, List<RedisServer> servers, int database) {
    servers.forEach(server -> server.call("FLUSHALL"));
    try (var context = app.start()) {
      assertThat(context.getBeansOfType(RedisConnectionFactory.class)).hasSize(hasClient ? 1 : 0);
      String keyspace =
          context
              .getBean(Baton.class)
              .withLock(
                  "job",
                  TestApplication.TEST_TIMEOUT,
                  lease ->
                      servers.stream()
                          .map(server -> (String) server.call("INFO", "keyspace"))
                          .collect(joining()));
      assertThat(keyspace.lines().filter(line -> line.startsWith("db")))
          .isNotEmpty()
          .allMatch(line -> line.startsWith("db" + database + ":"));
    }
  }

  private static List<String> buildSingleUserArguments(String name, String password) {
    return List.of(
        "--user", "default", "off", "--user", name, "on", ">" + password, "~*", "&*", "+@all");
  }

  private static String buildUnreachableUrl(String user) {
    return "redis://"
        + user
        + ":"
        + URLEncoder.encode(PASSWORD, UTF_8)
        + "@127.0.0.1:"
        + Ports.free();
  }

  private static String joinAddresses(List<RedisServer> servers) {
    return servers.stream().map(RedisServer::address).collect(joining(", "));
  }
}
