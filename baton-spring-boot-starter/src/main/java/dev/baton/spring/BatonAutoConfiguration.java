package dev.baton.spring;

import dev.baton.spring.internal.config.AdviceConfiguration;
import dev.baton.spring.internal.config.ClientConfiguration;
import dev.baton.spring.internal.config.MonitoringConfiguration;
import dev.baton.spring.internal.config.OptionalModuleReads;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Import;

/**
 * Sets up a {@link dev.baton.Baton}, {@link WithLock}, {@link RunOnce}, and monitoring where the
 * application has its libraries.
 */
@AutoConfiguration(
    afterName = {
      "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration",
      "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration"
    })
@EnableConfigurationProperties(BatonProperties.class)
@Import({
  OptionalModuleReads.class,
  ClientConfiguration.class,
  AdviceConfiguration.class,
  MonitoringConfiguration.class
})
public class BatonAutoConfiguration {}
