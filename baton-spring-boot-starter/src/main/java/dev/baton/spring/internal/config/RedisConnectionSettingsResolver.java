package dev.baton.spring.internal.config;

import static dev.baton.spring.internal.config.RedisConnectionSettings.newUnsupportedException;

import dev.baton.spring.internal.config.RedisConnectionSettings.Location;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.NoUniqueBeanDefinitionException;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ClassUtils;

/**
 * Finds the application's Redis. Its connection factory decides, because that is what connects.
 * Without one, Boot's connection details do, and without those, spring.data.redis.*.
 */
final class RedisConnectionSettingsResolver {
  private static final String FACTORY_TYPE =
      "org.springframework.data.redis.connection.RedisConnectionFactory";
  private static final String DEFAULT_FACTORY_NAME = "redisConnectionFactory";
  private static final String REDISSON_CLIENT_TYPE = "org.redisson.api.RedissonClient";
  private static final String REDISSON_STARTER = "org.redisson.spring.starter.";

  /** Beans that hold a Redis address which Baton cannot read. */
  private static final List<String> OTHER_CLIENT_TYPES =
      List.of(
          REDISSON_CLIENT_TYPE,
          "org.redisson.api.RedissonReactiveClient",
          "org.redisson.api.RedissonRxClient",
          "io.lettuce.core.AbstractRedisClient",
          "io.lettuce.core.api.StatefulConnection",
          "redis.clients.jedis.Jedis",
          "redis.clients.jedis.UnifiedJedis",
          "redis.clients.jedis.util.Pool",
          "org.springframework.data.redis.connection.ReactiveRedisConnectionFactory",
          "org.springframework.data.redis.connection.RedisConfiguration");

  /**
   * The chosen Redis.
   *
   * @param source where the settings came from, for the log
   * @param ephemeral whether it is a container that starts and stops with the application
   */
  record Resolution(RedisConnectionSettings settings, String source, boolean ephemeral) {}

  private final ConfigurableApplicationContext context;
  private final BootRedisProperties properties;
  private final @Nullable ConnectionDetailsAdapter details;

  RedisConnectionSettingsResolver(ConfigurableApplicationContext context) {
    this.context = context;
    properties = new BootRedisProperties(context);
    details = ConnectionDetailsAdapter.findIn(context);
  }

  Resolution resolve() {
    String factoryName = selectFactory();
    RedisConnectionSettings settings;
    String source;
    if (factoryName != null) {
      settings = readFactory(factoryName);
      source = "the bean " + factoryName;
    } else {
      settings = readBootSettings();
      source = hasCustomDetails() ? "the connection details" : BootRedisProperties.PREFIX;
    }
    if (settings.location().withDatabase(0).equals(Location.BOOT_DEFAULT)
        && !properties.hasLocation()
        && !hasCustomDetails()
        && (factoryName == null || isAutoConfigured(factoryName))) {
      rejectSignsOfAnotherRedis(factoryName);
    }
    boolean ephemeral =
        details != null
            && details.isFromContainer()
            && details
                .settings()
                .get()
                .location()
                .addresses()
                .equals(settings.location().addresses());
    return new Resolution(settings, source, ephemeral);
  }

  /** Selects as injection would, or any one of several factories that share a location. */
  private @Nullable String selectFactory() {
    List<String> names = findBeanNames(FACTORY_TYPE);
    if (names.size() <= 1) {
      return names.isEmpty() ? null : names.getFirst();
    }
    try {
      return context.getBeanFactory().resolveNamedBean(loadClass(FACTORY_TYPE)).getBeanName();
    } catch (NoUniqueBeanDefinitionException _) {
      if (names.contains(DEFAULT_FACTORY_NAME)) {
        return DEFAULT_FACTORY_NAME;
      }
      if (names.stream().map(name -> readFactory(name).location()).distinct().count() == 1) {
        return names.getFirst();
      }
      throw newUnsupportedException(
          "its connection factories %s differ in server or database, and none is @Primary"
              .formatted(names));
    }
  }

  private RedisConnectionSettings readFactory(String beanName) {
    Object factory = context.getBean(beanName);
    RedisConnectionSettings settings = ConnectionFactoryReader.readSettings(factory);
    if (settings != null) {
      return settings;
    }
    if (isDeclaredIn(REDISSON_STARTER, beanName) && isRedissonConfiguredByBoot()) {
      return readBootSettings();
    }
    throw newUnsupportedException(
        "the bean %s is a %s, and Baton can read only Lettuce's and Jedis's connection factories"
            .formatted(beanName, factory.getClass().getName()));
  }

  /** Redisson's starter uses Boot's settings unless the application replaces them. */
  private boolean isRedissonConfiguredByBoot() {
    Binder binder = Binder.get(context.getEnvironment());
    return findBeanNames(REDISSON_CLIENT_TYPE).stream()
            .allMatch(name -> isDeclaredIn(REDISSON_STARTER, name))
        && findBeanNames(REDISSON_STARTER + "RedissonAutoConfigurationCustomizer").isEmpty()
        && Stream.of("config", "file")
            .noneMatch(key -> binder.bind("spring.redis.redisson." + key, String.class).isBound());
  }

  private RedisConnectionSettings readBootSettings() {
    if (details == null || details.isFromProperties()) {
      return properties.readSettings();
    }
    return details.settings().get();
  }

  private boolean hasCustomDetails() {
    return details != null && !details.isFromProperties();
  }

  /** Nothing has set an address, so localhost is right only if the application uses no other. */
  private void rejectSignsOfAnotherRedis(@Nullable String factoryName) {
    properties.rejectOutdatedKeys();
    List<String> clientNames =
        OTHER_CLIENT_TYPES.stream()
            .filter(type -> factoryName == null || !type.endsWith("RedisConfiguration"))
            .flatMap(type -> findBeanNames(type).stream())
            .filter(name -> !isAutoConfigured(name))
            .distinct()
            .toList();
    if (!clientNames.isEmpty()) {
      throw newUnsupportedException(
          "it cannot read the address in the beans %s, and %s.host is not set"
              .formatted(clientNames, BootRedisProperties.PREFIX));
    }
  }

  private boolean isAutoConfigured(String beanName) {
    return isDeclaredIn("org.springframework.boot.", beanName)
        || isDeclaredIn(REDISSON_STARTER, beanName);
  }

  /** Whether the {@code @Bean} method of {@code beanName} is in a class under {@code prefix}. */
  private boolean isDeclaredIn(String prefix, String beanName) {
    return context.containsBeanDefinition(beanName)
        && context.getBeanFactory().getBeanDefinition(beanName)
            instanceof AnnotatedBeanDefinition definition
        && definition.getFactoryMethodMetadata() != null
        && definition.getFactoryMethodMetadata().getDeclaringClassName().startsWith(prefix);
  }

  private List<String> findBeanNames(String typeName) {
    if (!ClassUtils.isPresent(typeName, context.getClassLoader())) {
      return List.of();
    }
    return Stream.of(
            BeanFactoryUtils.beanNamesForTypeIncludingAncestors(context, loadClass(typeName)))
        .toList();
  }

  private Class<?> loadClass(String typeName) {
    return ClassUtils.resolveClassName(typeName, context.getClassLoader());
  }
}
