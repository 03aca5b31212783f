package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.StoreUnavailableException;
import dev.baton.spring.BatonCustomizer;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.Ports;
import dev.baton.testkit.RedisServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** What start-up waits for, and what it logs. */
@Timeout(90)
@ExtendWith(OutputCaptureExtension.class)
class StartupTest {
  @AutoClose private static final RedisServer REDIS = RedisServer.start();

  /** Beans are created before the web server and the runners start. */
  static class EagerUser {
    EagerUser(Baton baton) {
      baton.tryAcquire("job").orElseThrow().close();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void startupWaitsForGracePeriodOfNewRedis(boolean lazy, CapturedOutput log) {
    REDIS.call("FLUSHALL");
    TestApplication app =
        new TestApplication(EagerUser.class)
            .starterAlone()
            .redisAt(REDIS.port())
            .set("baton.lease", "2s")
            .set("spring.main.lazy-initialization", lazy);
    try (var context = app.start()) {
      assertThat(context.getBeanFactory().containsSingleton("baton")).isTrue();
      context.getBean(Baton.class).checkStore();
    }
    assertThat(log.getAll()).contains("grants no locks for", "baton.grace");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "redis://%s",
        "redis-sentinel://%s#main",
        "redis-cluster://%s",
        "jdbc:postgresql://%s/shop",
        "zookeeper://%s"
      })
  void startupCompletesWhileStoreIsUnresponsive(String url, CapturedOutput log) {
    try (FaultProxy proxy = FaultProxy.to(REDIS.port())) {
      proxy.partition();
      TestApplication app =
          new TestApplication()
              .starterAlone()
              .set("baton.url", url.formatted("127.0.0.1:" + proxy.port()))
              .set("baton.store-timeout", "200ms");
      try (var context = app.start()) {
        assertThatThrownBy(context.getBean(Baton.class)::checkStore)
            .isInstanceOf(StoreUnavailableException.class);
      }
    }
    assertThat(log.getAll()).contains("Start-up continues without the lock store");
  }

  @Test
  void startupLogsApplicationRedisWithoutPassword(CapturedOutput log) {
    REDIS.call("ACL", "SETUSER", "shop", "on", ">hunter2", "~*", "&*", "+@all");
    RedisAutoConfigurations.newApp()
        .set("logging.level.dev.baton", "info")
        .set("spring.data.redis.url", REDIS.url().replace("//", "//shop:hunter2@") + "/2")
        .start()
        .close();
    assertThat(log.getAll())
        .contains("Baton locks on " + REDIS.url() + "/2, from the bean redisConnectionFactory")
        .doesNotContain("hunter2");
  }

  @ParameterizedTest
  @CsvSource({
    "redis://:hunter2@%s/1,redis://%s/1",
    "redis-sentinel://%s?sentinelPassword=hunter2#main,redis-sentinel://%s",
    "jdbc:postgresql://%s/shop?password=hunter2,jdbc:postgresql://%s/shop",
    "redis://:hunter2?x@%s,redis:",
    "redis://:hunter2/x@%s,redis:"
  })
  void startupLogsBatonUrlWithoutPassword(String url, String expected, CapturedOutput log) {
    String address = "127.0.0.1:" + Ports.free();
    BatonCustomizer useMemory = builder -> builder.url("memory:");
    TestApplication app =
        new TestApplication().starterAlone().bean(useMemory).set("logging.level.dev.baton", "info");
    app.set("baton.url", url.formatted(address)).start().close();
    assertThat(log.getAll())
        .contains("baton.url selects " + expected.formatted(address) + System.lineSeparator())
        .doesNotContain("hunter2");
  }
}
