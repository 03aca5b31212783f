package dev.baton.spring.internal.config;

import dev.baton.Baton;
import dev.baton.StoreUnavailableException;
import dev.baton.spring.internal.job.ScheduledJobs;
import dev.baton.spring.internal.metrics.BatonEndpoint;
import dev.baton.spring.internal.metrics.JobMeters;
import dev.baton.spring.internal.metrics.LockMeters;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Optional;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Meters, health and the endpoint, each only where the application has the library for it. */
@Configuration(proxyBeanMethods = false)
public class MonitoringConfiguration {

  private static Optional<String> findOutageMessage(Baton baton) {
    try {
      baton.checkStore();
      return Optional.empty();
    } catch (StoreUnavailableException outage) {
      return Optional.of(String.valueOf(outage.getMessage()));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterRegistry.class)
  static class WithMeters {
    @Bean
    LockMeters batonMeters() {
      return new LockMeters();
    }

    @Bean
    JobMeters batonJobMeters(ScheduledJobs jobs, ObjectProvider<Baton> baton) {
      return new JobMeters(jobs, baton);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
  static class WithEndpoint {
    @Bean
    @ConditionalOnAvailableEndpoint
    BatonEndpoint batonEndpoint(Baton baton) {
      return new BatonEndpoint(baton);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(HealthIndicator.class)
  static class WithBoot4Health {
    @Bean
    @org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator(
        "baton")
    HealthIndicator batonHealthIndicator(Baton baton) {
      return () ->
          findOutageMessage(baton)
              .map(message -> Health.down().withDetail("error", message))
              .orElseGet(Health::up)
              .build();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass({
    org.springframework.boot.actuate.health.HealthIndicator.class,
    ConditionalOnAvailableEndpoint.class
  })
  static class WithBoot3Health {
    @Bean
    @org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator(
        "baton")
    org.springframework.boot.actuate.health.HealthIndicator batonHealthIndicator(Baton baton) {
      return () ->
          findOutageMessage(baton)
              .map(message ->
                  org.springframework.boot.actuate.health.Health.down()
                      .withDetail("error", message))
              .orElseGet(org.springframework.boot.actuate.health.Health::up)
              .build();
    }
  }
}
