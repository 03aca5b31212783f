package dev.baton.springtests;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.baton.TestStore;
import dev.baton.spring.BatonAutoConfiguration;
import dev.baton.testkit.Ports;
import dev.baton.testkit.PostgresServer;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.SqlServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** Starts a real Spring Boot application, with every auto-configuration on the class path. */
final class TestApplication {
  static final boolean BOOT_3 = SpringBootVersion.getVersion().startsWith("3.");
  static final Duration TEST_TIMEOUT = Duration.ofSeconds(30);
  private static final String NO_R2DBC =
      getBootClassName("autoconfigure.r2dbc", "r2dbc.autoconfigure") + ".R2dbcAutoConfiguration";
  private static final String NO_JPA =
      getBootClassName("autoconfigure.orm.jpa", "hibernate.autoconfigure")
          + ".HibernateJpaAutoConfiguration";

  private final Map<String, Object> settings = new LinkedHashMap<>();
  private final List<Object> singletons = new ArrayList<>();
  private final Class<?>[] beans;
  private Class<?> root = Root.class;

  @EnableAutoConfiguration
  static class Root {}

  @ImportAutoConfiguration(BatonAutoConfiguration.class)
  static class StarterAlone {}

  TestApplication(Class<?>... beans) {
    this.beans = beans;
    set("spring.main.web-application-type", "none");
    set("spring.main.banner-mode", "off");
    set("spring.docker.compose.enabled", false);
    set("spring.data.redis.repositories.enabled", false);
    set("spring.data.jpa.repositories.enabled", false);
    set("spring.flyway.enabled", false);
    set("logging.level.root", "warn");
    // So that no test can reach a Redis on the default port.
    redisAt(Ports.free());
    set(
        "spring.autoconfigure.exclude",
        NO_R2DBC
            + ","
            + getBootClassName("autoconfigure.jdbc", "jdbc.autoconfigure")
            + ".DataSourceAutoConfiguration");
  }

  /** The full name of something that Boot 4 moved. */
  static String getBootClassName(String inBoot3, String inBoot4) {
    return "org.springframework.boot." + (BOOT_3 ? inBoot3 : inBoot4);
  }

  TestApplication set(String key, Object value) {
    settings.put(key, value);
    return this;
  }

  TestApplication unset(String key) {
    settings.remove(key);
    return this;
  }

  TestApplication redisAt(int port) {
    return set("spring.data.redis.host", "127.0.0.1").set("spring.data.redis.port", port);
  }

  TestApplication on(TestStore store) {
    return set("baton.url", store.url());
  }

  TestApplication on(RedisServer redis) {
    return redisAt(redis.port()).set("baton.grace", 0);
  }

  TestApplication on(PostgresServer postgres) {
    return set("spring.autoconfigure.exclude", NO_R2DBC + "," + NO_JPA)
        .set("spring.datasource.url", postgres.jdbcUrl());
  }

  TestApplication withJpaOn(SqlServer database) {
    return set("spring.autoconfigure.exclude", NO_R2DBC)
        .set("spring.datasource.url", database.jdbcUrl())
        .set("spring.jpa.hibernate.ddl-auto", "create");
  }

  /** Leaves Baton no connection details, as in an application without Spring Data Redis. */
  TestApplication withoutRedisClient() {
    String redis =
        getBootClassName("autoconfigure.data.redis.Redis", "data.redis.autoconfigure.DataRedis");
    settings.merge(
        "spring.autoconfigure.exclude",
        redis + "AutoConfiguration",
        (before, added) -> before + "," + added);
    return this;
  }

  /** With no other auto-configuration, which starts much sooner. */
  TestApplication starterAlone() {
    root = StarterAlone.class;
    return this;
  }

  TestApplication servingAt(int port) {
    set("spring.main.web-application-type", "servlet");
    return set("server.address", "127.0.0.1").set("server.port", port);
  }

  TestApplication bean(Object bean) {
    singletons.add(bean);
    return this;
  }

  String[] arguments() {
    return settings.entrySet().stream().map(setting -> "--" + setting).toArray(String[]::new);
  }

  ConfigurableApplicationContext start() {
    SpringApplicationBuilder builder = new SpringApplicationBuilder(root).sources(beans);
    for (Object bean : singletons) {
      builder.initializers(
          context -> context.getBeanFactory().registerSingleton(bean.getClass().getName(), bean));
    }
    return builder.run(arguments());
  }

  /** The messages of the failure and of its causes. */
  String getStartupFailure() {
    Throwable failure = catchThrowable(() -> start().close());
    assertThat(failure).as("the failure to start").isNotNull();
    return Stream.iterate(failure, cause -> cause != null, Throwable::getCause)
        .map(Throwable::getMessage)
        .collect(joining("\n"));
  }
}
