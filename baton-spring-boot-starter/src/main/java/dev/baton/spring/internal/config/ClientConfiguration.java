package dev.baton.spring.internal.config;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.Durations;
import dev.baton.internal.support.ManagedClient;
import dev.baton.redis.RedisFence;
import dev.baton.spring.BatonCustomizer;
import dev.baton.spring.BatonProperties;
import java.time.Duration;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.DependsOn;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.util.StringUtils;

/** The beans that applications inject. */
@Configuration(proxyBeanMethods = false)
public class ClientConfiguration {
  private static final Logger log = LoggerFactory.getLogger(ClientConfiguration.class);

  /**
   * Short, because {@link GracefulShutdown} has already waited {@code baton.close-timeout} for
   * holders, while the application's own clients were still running.
   */
  private static final Duration MAX_CLIENT_CLOSE_TIMEOUT = Duration.ofSeconds(1);

  private static final String BEAN_SCHEME = "bean:";
  private static final String BATON = "baton";
  private static final String MIGRATIONS = "batonMigrations";

  @Bean
  UnknownPropertyValidator batonPropertyValidator(Environment environment) {
    return new UnknownPropertyValidator(environment);
  }

  /**
   * Creating this bean runs Flyway, Liquibase and SQL scripts. They must come before a SQL store,
   * which creates its tables, while migrations may use a Baton on any other store.
   */
  @Bean(name = MIGRATIONS, autowireCandidate = false)
  @Lazy
  @DependsOnDatabaseInitialization
  Object batonMigrations() {
    return new Object();
  }

  @Bean(BATON)
  @DependsOn("batonPropertyValidator")
  @ConditionalOnMissingBean
  Baton baton(
      BatonProperties properties,
      ConfigurableApplicationContext context,
      ObjectProvider<BatonCustomizer> customizers) {
    BatonBuilder builder =
        Baton.builder()
            .namespace(properties.namespace())
            .closeTimeout(Durations.min(parseCloseTimeout(properties), MAX_CLIENT_CLOSE_TIMEOUT));
    parseDuration("baton.lease", properties.lease()).ifPresent(builder::lease);
    parseDuration("baton.store-timeout", properties.storeTimeout())
        .ifPresent(builder::storeTimeout);
    parseDuration("baton.warn-after", properties.warnAfter()).ifPresent(builder::warnAfter);
    parseDuration("baton.max-hold", properties.maxHold()).ifPresent(builder::maxHold);
    Duration grace = parseDuration("baton.grace", properties.grace()).orElse(null);
    String url = properties.url() == null ? "" : properties.url().strip();
    if (StringUtils.startsWithIgnoreCase(url, BEAN_SCHEME)) {
      String name = url.substring(BEAN_SCHEME.length()).strip();
      builder.store(BeanStoreFactory.createStore(name, grace, context));
      dependOn(name, context);
      if (context.isTypeMatch(name, DataSource.class)) {
        dependOn(MIGRATIONS, context);
      }
      log.info("baton.url selects the bean {}", name);
    } else if (!url.isEmpty()) {
      builder.url(StoreUrls.withGrace(url, grace));
      if (StringUtils.startsWithIgnoreCase(url, "jdbc:")) {
        dependOn(MIGRATIONS, context);
      }
      log.info("baton.url selects {}", StoreUrls.redact(url));
    } else {
      builder.store(new ApplicationRedisStore(context, grace));
    }
    customizers.orderedStream().forEach(customizer -> customizer.customize(builder));
    return connect(builder);
  }

  /**
   * Blocks until a reachable store can grant locks, which takes one grace period on a new Redis. No
   * bean, runner or request can then meet that grace period.
   */
  private static Baton connect(BatonBuilder builder) {
    Baton baton = builder.connectInBackground();
    StoreUnavailableException outage = ((ManagedClient) baton).awaitReadyOrOutage();
    if (outage != null) {
      log.warn(
          "Start-up continues without the lock store, and lock calls fail until it is available. {}",
          outage.getMessage());
    }
    return baton;
  }

  @Bean
  GracefulShutdown batonGracefulShutdown(
      Baton baton, BatonProperties properties, ConfigurableApplicationContext context) {
    return new GracefulShutdown(baton, parseCloseTimeout(properties), context::isClosed);
  }

  /** Starts the bean before Baton, and closes it after. */
  private static void dependOn(String bean, ConfigurableApplicationContext context) {
    context.getBean(bean);
    context.getBeanFactory().registerDependentBean(bean, BATON);
  }

  private static Duration parseCloseTimeout(BatonProperties properties) {
    return parseDuration("baton.close-timeout", properties.closeTimeout())
        .orElseGet(
            () -> Durations.parse("baton.close-timeout", BatonProperties.DEFAULT_CLOSE_TIMEOUT));
  }

  /**
   * A blank property counts as not set. Boot's own binding would refuse a trailing space, and would
   * read a bare 60 as milliseconds.
   */
  private static Optional<Duration> parseDuration(String property, @Nullable String text) {
    return text == null || text.isBlank()
        ? Optional.empty()
        : Optional.of(Durations.parse(property, text));
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(StringRedisTemplate.class)
  static class FenceConfiguration {

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnSingleCandidate(StringRedisTemplate.class)
    RedisFence redisFence(StringRedisTemplate redis) {
      return RedisFence.using((script, keys, args) ->
          redis.execute(RedisScript.of(script, String.class), keys, args.toArray()));
    }
  }
}
