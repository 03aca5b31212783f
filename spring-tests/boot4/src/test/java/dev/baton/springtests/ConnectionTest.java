package dev.baton.springtests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.redis.RedisFence;
import dev.baton.testkit.Ports;
import dev.baton.testkit.RedisServer;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.testcontainers.service.connection.ServiceConnection;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.testcontainers.containers.Container;

@Timeout(90)
class ConnectionTest {
  private static final String PASSWORD = "p@ss:w/rd#?%41+ é&=";

  @AutoClose private final RedisServer redis = RedisServer.start();

  @Test
  void runsOnTheBootVersionOfItsModule() {
    assertThat(SpringBootVersion.getVersion())
        .isEqualTo(System.getProperty("expected.boot.version"));
  }

  @ParameterizedTest
  @CsvSource({"lettuce,LettuceConnectionFactory", "jedis,JedisConnectionFactory"})
  void usesHostPortAndDatabaseWithEitherClient(String client, String factory) {
    TestApplication app = new TestApplication().on(redis).set("spring.data.redis.database", 3);
    try (var context = app.set("spring.data.redis.client-type", client).start()) {
      assertThat(context.getBean(RedisConnectionFactory.class).getClass().getSimpleName())
          .isEqualTo(factory);
      assertThat(context.getBeansOfType(RedisFence.class)).hasSize(1);
      assertSharesLocks(context, redis.url() + "/3");
    }
  }

  @Test
  void usesUsernameAndPassword() {
    requireShopUser();
    TestApplication app = new TestApplication().on(redis).set("spring.data.redis.username", "shop");
    assertSharesLocks(app.set("spring.data.redis.password", PASSWORD), getUrlWithUser());
  }

  @Test
  void usesPasswordWithNoUsername() {
    redis.call("CONFIG", "SET", "requirepass", PASSWORD);
    TestApplication app =
        new TestApplication().on(redis).set("spring.data.redis.password", PASSWORD);
    assertSharesLocks(app, getUrlWithUser().replace("shop:", ":"));
  }

  @Test
  void prefersTheUrlToHostAndPortAsBootDoes() {
    requireShopUser();
    String url = getUrlWithUser() + "/2";
    assertSharesLocks(
        new TestApplication().set("baton.grace", 0).set("spring.data.redis.url", url), url);
  }

  @Test
  void usesSslBundle(@TempDir Path directory) throws IOException {
    Certificate certificate = Certificate.createIn(directory);
    int tlsPort = Ports.free();
    try (RedisServer tls = RedisServer.start(certificate.toRedisArguments(tlsPort))) {
      TestApplication app =
          certificate.configureBundle(new TestApplication().on(tls).redisAt(tlsPort));
      assertSharesLocks(app, tls.url());
    }
  }

  @Test
  void usesConnectionDetailsOfApplication() throws Exception {
    TestApplication app =
        new TestApplication()
            .set("baton.grace", 0)
            .bean(ConnectionDetails.newCustomDetails(redis.port()));
    assertSharesLocks(app, redis.url());
  }

  @Test
  void batonUrlOverridesTheApplicationsRedis() {
    assertSharesLocks(
        new TestApplication().set("baton.url", " " + redis.url() + "/5?grace=0\r\n"),
        redis.url() + "/5");
  }

  @Test
  void dockerComposeHasNoGrace() throws Exception {
    TestApplication app =
        new TestApplication().bean(ConnectionDetails.newDockerComposeDetails(redis.port()));
    assertSharesLocks(app.set("baton.lease", "1h"), redis.url());
  }

  static class Containers {
    @Bean
    @ServiceConnection(name = "redis")
    Container<?> redis(RedisServer server) {
      return ConnectionDetails.newContainerStub(server.port());
    }
  }

  @Test
  void testcontainersHasNoGrace() {
    assertSharesLocks(
        new TestApplication(Containers.class).bean(redis).set("baton.lease", "1h"), redis.url());
  }

  @Test
  void startsWhileTheStoreIsDownAndLocksOnceItIsUp() {
    redis.kill();
    try (var context = new TestApplication().on(redis).set("baton.store-timeout", "1s").start()) {
      assertThatThrownBy(() -> context.getBean(Baton.class).tryAcquire("job"))
          .isInstanceOf(StoreUnavailableException.class);
      redis.restart();
      assertSharesLocks(context, redis.url());
    }
  }

  private void requireShopUser() {
    redis.call("ACL", "SETUSER", "shop", "on", ">" + PASSWORD, "~*", "&*", "+@all");
    redis.call("ACL", "SETUSER", "default", "off");
  }

  private String getUrlWithUser() {
    String password = URLEncoder.encode(PASSWORD, UTF_8).replace("+", "%20");
    return redis.url().replace("//", "//shop:" + password + "@");
  }

  private static void assertSharesLocks(TestApplication app, String url) {
    try (var context = app.start()) {
      assertSharesLocks(context, url);
    }
  }

  private static void assertSharesLocks(ConfigurableApplicationContext context, String url) {
    try (Lease lease = context.getBean(Baton.class).acquire("job", Duration.ofSeconds(15));
        Baton observer = Baton.connect(url + "?grace=0")) {
      assertThat(LockAssertions.isFree(observer, "job")).isFalse();
      lease.close();
      assertThat(LockAssertions.isFree(observer, "job")).isTrue();
    }
  }
}
