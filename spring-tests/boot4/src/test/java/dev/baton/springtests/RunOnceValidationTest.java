package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.baton.spring.RunOnce;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.Scheduled;
import reactor.core.publisher.Mono;

@Timeout(60)
class RunOnceValidationTest {
  static class Unscheduled {
    @RunOnce
    public void run() {}
  }

  static class FinalMethod {
    @RunOnce
    @Scheduled(fixedRate = 1000)
    public final void run() {}
  }

  static class PrivateMethod {
    @RunOnce
    @Scheduled(fixedRate = 1000)
    private void run() {}

    public void call() {
      run();
    }
  }

  static class Queued {
    @RunOnce
    @Async
    @Scheduled(fixedRate = 1000)
    public void run() {}
  }

  static class Reactive {
    @RunOnce
    @Scheduled(fixedRate = 1000)
    public Mono<Void> run() {
      return Mono.empty();
    }
  }

  static class Staged {
    @RunOnce
    @Scheduled(fixedRate = 1000)
    public CompletableFuture<Void> run() {
      return new CompletableFuture<>();
    }
  }

  static class OneTime {
    @RunOnce
    @Scheduled(initialDelay = 1000)
    public void run() {}
  }

  static class Mixed {
    @RunOnce
    @Scheduled(fixedRate = 1000)
    @Scheduled(cron = "@daily")
    public void run() {}
  }

  static class NoDelay {
    @RunOnce
    @Scheduled(fixedDelay = 0)
    public void run() {}
  }

  static class BadRate {
    @RunOnce
    @Scheduled(fixedRateString = "often")
    public void run() {}
  }

  static class UnsetName {
    @RunOnce(name = "${shop.unset}")
    @Scheduled(fixedRate = 1000)
    public void run() {}
  }

  static class Twin {
    @RunOnce
    @Scheduled(fixedRate = 1000)
    public void run() {}
  }

  static class Twins {
    @Bean
    Twin north() {
      return new Twin();
    }

    @Bean
    Twin south() {
      return new Twin();
    }
  }

  static class NamedInit {
    @Bean(initMethod = "run")
    Twin twin() {
      return new Twin();
    }
  }

  static class Prototype {
    @Bean
    @Scope("prototype")
    Twin twin() {
      return new Twin();
    }

    @Bean
    String user(Twin twin) {
      return twin.toString();
    }
  }

  static Stream<Arguments> getInvalidBeans() {
    return Stream.of(
        arguments(Unscheduled.class, "Unscheduled.run: it has no @Scheduled"),
        arguments(FinalMethod.class, "FinalMethod.run: Spring cannot intercept a final"),
        arguments(PrivateMethod.class, "PrivateMethod.run: Spring cannot intercept a private"),
        arguments(Queued.class, "Queued.run: @Async"),
        arguments(Reactive.class, "Reactive.run: it must return void"),
        arguments(Staged.class, "Staged.run: it must return void"),
        arguments(OneTime.class, "OneTime.run: a one-time task"),
        arguments(Mixed.class, "Mixed.run: a call cannot determine which"),
        arguments(NoDelay.class, "NoDelay.run: A job's delay must be above zero"),
        arguments(BadRate.class, "BadRate.run: 'often'"),
        arguments(UnsetName.class, "UnsetName.run: its name has a placeholder"),
        arguments(NamedInit.class, "Twin.run: Spring calls init and destroy methods"),
        arguments(Twins.class, "Twin.run: the job name"),
        arguments(Prototype.class, "Twin.run: the instances of a prototype"));
  }

  @ParameterizedTest
  @MethodSource("getInvalidBeans")
  void invalidAnnotationFailsStartupAndNamesMethod(Class<?> bean, String message) {
    TestApplication app =
        new TestApplication(bean)
            .starterAlone()
            .set("baton.url", "memory:")
            .set("logging.level.root", "off");
    assertThat(app.getStartupFailure()).contains("@RunOnce on", message);
  }
}
