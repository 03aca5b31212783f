package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.TestStore;
import dev.baton.spring.CurrentLease;
import dev.baton.spring.WithLock;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.web.context.request.async.DeferredResult;

@Timeout(60)
class WithLockValidationTest {
  static class UnknownVariable {
    @WithLock(key = "'stock:' + #skew", waitFor = "1s")
    public void deduct(String sku) {}
  }

  static class BrokenExpression {
    @WithLock(key = "stock:#sku", waitFor = "1s")
    public void deduct(String sku) {}
  }

  static class NoKey {
    @WithLock(key = {})
    public void deduct() {}
  }

  static class BadSecondKey {
    @WithLock(key = {"#from", "#too"})
    public void deduct(String from, String to) {}
  }

  static class BadWait {
    @WithLock(key = "'stock'", waitFor = "soon")
    public void deduct() {}
  }

  static class PrivateMethod {
    @WithLock(key = "'stock'", waitFor = "1s")
    private void deduct() {}

    public void sell() {
      deduct();
    }
  }

  static class FinalMethod {
    @WithLock(key = "'stock'", waitFor = "1s")
    public final void deduct() {}
  }

  static class StaticMethod {
    @WithLock(key = "'stock'", waitFor = "1s")
    public static void deduct() {}
  }

  static class InitMethod {
    @PostConstruct
    @WithLock(key = "'stock'")
    public void deduct() {}
  }

  static class DestroyMethod {
    @PreDestroy
    @WithLock(key = "'stock'")
    public void deduct() {}
  }

  static class NamedInit {
    @Bean(initMethod = "deduct")
    Locked locked() {
      return new Locked();
    }
  }

  static class NamedDestroy {
    @Bean(destroyMethod = "deduct")
    Locked locked() {
      return new Locked();
    }
  }

  static class Locked {
    @WithLock(key = "'stock'")
    public void deduct() {}
  }

  static class InitCallback implements InitializingBean {
    @Override
    @WithLock(key = "'stock'")
    public void afterPropertiesSet() {}
  }

  static class PlainFuture {
    @WithLock(key = "'stock'")
    public Future<String> deduct() {
      return ForkJoinPool.commonPool().submit(() -> "later");
    }
  }

  static class DeferredReply {
    @WithLock(key = "'stock'")
    public DeferredResult<String> deduct() {
      return new DeferredResult<>();
    }
  }

  @EnableAsync
  static class AsyncFuture {
    @Async
    @WithLock(key = "'stock'")
    public Future<Boolean> deduct() {
      return CompletableFuture.completedFuture(CurrentLease.get().isValid());
    }
  }

  @Test
  void annotatedInitCallbackFailsStartup() {
    assertThat(getStartupFailure(InitCallback.class))
        .contains("InitCallback.afterPropertiesSet", "unlocked");
  }

  @ParameterizedTest
  @ValueSource(classes = {NamedInit.class, NamedDestroy.class})
  void annotatedCallbackNamedInBeanDefinitionFailsStartup(Class<?> configuration) {
    assertThat(getStartupFailure(configuration)).contains("Locked.deduct", "unlocked");
  }

  @Test
  void asyncMethodReturningPlainFutureIsAccepted() throws Exception {
    try (var context =
        new TestApplication(AsyncFuture.class).on(TestStore.named("misuse")).start()) {
      assertThat(context.getBean(AsyncFuture.class).deduct().get()).isTrue();
    }
  }

  static Stream<Arguments> getInvalidBeans() {
    return Stream.of(
        Arguments.of(UnknownVariable.class, "skew"),
        Arguments.of(BrokenExpression.class, "stock:#sku"),
        Arguments.of(NoKey.class, "no key"),
        Arguments.of(BadSecondKey.class, "#too"),
        Arguments.of(BadWait.class, "soon"),
        Arguments.of(PrivateMethod.class, "private"),
        Arguments.of(FinalMethod.class, "final"),
        Arguments.of(InitMethod.class, "unlocked"),
        Arguments.of(DestroyMethod.class, "unlocked"),
        Arguments.of(PlainFuture.class, "CompletionStage"),
        Arguments.of(DeferredReply.class, "CompletionStage"),
        Arguments.of(StaticMethod.class, "static"));
  }

  @ParameterizedTest
  @MethodSource("getInvalidBeans")
  void invalidAnnotationFailsStartupAndNamesMethod(Class<?> bean, String cause) {
    assertThat(getStartupFailure(bean)).contains(bean.getSimpleName() + ".deduct", cause);
  }

  private static String getStartupFailure(Class<?> bean) {
    return new TestApplication(bean)
        .starterAlone()
        .on(TestStore.named("misuse"))
        .getStartupFailure();
  }
}
