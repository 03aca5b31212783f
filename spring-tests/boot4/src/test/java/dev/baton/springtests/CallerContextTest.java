package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.TestStore;
import dev.baton.spring.WithLock;
import io.micrometer.context.ContextRegistry;
import io.micrometer.core.instrument.MeterRegistry;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.MDC;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import reactor.core.publisher.Mono;

/** What a method with an asynchronous result sees of its caller's thread. */
@Timeout(60)
class CallerContextTest {
  private static final TestStore STORE = TestStore.named("caller-context");
  private static final ThreadLocal<String> TENANT = new ThreadLocal<>();
  private static final ThreadLocal<String> REGISTERED_TENANT = new ThreadLocal<>();
  private static final RequestAttributes REQUEST =
      (RequestAttributes)
          Proxy.newProxyInstance(
              CallerContextTest.class.getClassLoader(),
              new Class<?>[] {RequestAttributes.class},
              (_, method, _) -> method.getName().equals("getSessionId") ? "session" : null);

  @AutoClose
  private static final ConfigurableApplicationContext CONTEXT =
      new TestApplication(Service.class).withoutRedisClient().on(STORE).start();

  private final Service service = CONTEXT.getBean(Service.class);

  @EnableAsync
  static class Service {
    @Bean
    static ThreadPoolTaskExecutor mailExecutor() {
      return new ThreadPoolTaskExecutor();
    }

    @WithLock(key = "'context'", waitFor = "30s")
    public <T> CompletableFuture<T> readInStage(Supplier<T> reader) {
      return CompletableFuture.completedFuture(reader.get());
    }

    @WithLock(key = "'context'", waitFor = "30s")
    public <T> Mono<T> readInMono(Supplier<T> reader) {
      return Mono.just(reader.get());
    }

    @Async("mailExecutor")
    @WithLock(key = "'context'", waitFor = "30s")
    public CompletableFuture<String> getThreadName() {
      return CompletableFuture.completedFuture(Thread.currentThread().getName());
    }
  }

  @BeforeEach
  void setThreadLocals() {
    ContextRegistry.getInstance().registerThreadLocalAccessor("tenant", REGISTERED_TENANT);
    TENANT.set("acme");
    REGISTERED_TENANT.set("acme");
    MDC.put("trace", "7");
    LocaleContextHolder.setLocale(Locale.KOREA);
    RequestContextHolder.setRequestAttributes(REQUEST);
  }

  @AfterEach
  void clearThreadLocals() {
    ContextRegistry.getInstance().removeThreadLocalAccessor("tenant");
    TENANT.remove();
    REGISTERED_TENANT.remove();
    MDC.clear();
    LocaleContextHolder.resetLocaleContext();
    RequestContextHolder.resetRequestAttributes();
  }

  @Test
  void stageMethodRunsOnTheCallersThreadIfTheLockIsFree() {
    assertThat(service.readInStage(TENANT::get).join()).isEqualTo("acme");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void methodThatHadToWaitGetsTheCallersContext(boolean isReactive) {
    CompletableFuture<List<Object>> seen =
        callWhileLocked(() ->
            isReactive
                ? service.readInMono(CallerContextTest::readContext).toFuture()
                : service.readInStage(CallerContextTest::readContext));
    assertThat(seen.join()).containsExactly("acme", "7", Locale.KOREA, "session");
    assertThat(
            CONTEXT
                .getBean(MeterRegistry.class)
                .get("baton.wait")
                .tag("outcome", "busy")
                .timer()
                .count())
        .isZero();
    assertThat(
            CONTEXT
                .getBean(Baton.class)
                .withLockAsync(
                    "context",
                    Duration.ofSeconds(30),
                    _ -> CompletableFuture.completedFuture(MDC.get("trace")))
                .join())
        .isNull();
  }

  @Test
  void asyncMethodRunsOnItsExecutorAlsoAfterAWait() {
    assertThat(service.getThreadName().join()).startsWith("mailExecutor");
    assertThat(callWhileLocked(service::getThreadName).join()).startsWith("mailExecutor");
  }

  private static List<Object> readContext() {
    return Arrays.asList(
        REGISTERED_TENANT.get(),
        MDC.get("trace"),
        LocaleContextHolder.getLocale(),
        RequestContextHolder.currentRequestAttributes().getSessionId());
  }

  private static <T> T callWhileLocked(Supplier<T> call) {
    LockAssertions.awaitFree(CONTEXT.getBean(Baton.class), "context");
    try (Lease _ = STORE.holdElsewhere("context")) {
      T result = call.get();
      LockAssertions.waitUntil(() -> !CONTEXT.getBean(Baton.class).snapshot().waiters().isEmpty());
      return result;
    }
  }
}
