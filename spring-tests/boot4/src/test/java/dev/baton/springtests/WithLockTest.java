package dev.baton.springtests;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.LockTimeoutException;
import dev.baton.TestStore;
import dev.baton.spring.CurrentLease;
import dev.baton.spring.WithLock;
import dev.baton.spring.internal.transaction.LockInvocationContext;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.aopalliance.intercept.MethodInvocation;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.context.ConfigurableApplicationContext;

@Timeout(60)
class WithLockTest {
  private static final TestStore STORE = TestStore.named("annotation");

  @AutoClose private static final Baton OBSERVER = Baton.connect(STORE.url());

  @AutoClose
  private static final ConfigurableApplicationContext CONTEXT =
      new TestApplication(Service.class, Inner.class, Nightly.class)
          .on(STORE)
          .set("shop.region", "eu")
          .set("shop.wait", "200ms")
          .start();

  private final Service service = CONTEXT.getBean(Service.class);

  record Order(String sku) {}

  @Retention(RetentionPolicy.RUNTIME)
  @WithLock(key = "'stock:' + #p0", waitFor = "0s")
  @interface StockLock {}

  interface Report {
    @WithLock(key = "'report:' + #day", waitFor = "0s")
    String write(String day);
  }

  static class Nightly implements Report {
    @Override
    public String write(String day) {
      return CurrentLease.get().name();
    }
  }

  static class Inner {
    @WithLock(key = "#name", waitFor = "0s")
    public Lease lease(String name) {
      return CurrentLease.get();
    }
  }

  static class Service {
    @WithLock(key = "#name", waitFor = "0s")
    public <T> T call(String name, Callable<T> work) throws Exception {
      return work.call();
    }

    @WithLock(
        key =
            "'${shop.region}:' + #order.sku + ':' + #p1 + ':' + #a1 + ':' + @environment.getProperty('shop.region')",
        waitFor = "${shop.wait}")
    public String reserve(Order order, int shelf) {
      return CurrentLease.get().name();
    }

    @WithLock(key = "#region + #item + ':stock'")
    public String joined(String region, Object item) {
      return CurrentLease.get().name();
    }

    @WithLock(key = "#all ? 'stock' : 'stock:' + #item")
    public String chosen(boolean all, Object item) {
      return CurrentLease.get().name();
    }

    @WithLock(key = "'shelf:' + (#shelf + 1)")
    public String nextShelf(int shelf) {
      return CurrentLease.get().name();
    }

    @StockLock
    public String restock(String sku) {
      return CurrentLease.get().name();
    }

    @WithLock(key = "'interrupting'", waitFor = "0s", interruptOnLoss = true)
    public void interrupting(Runnable work) {
      work.run();
    }

    @WithLock(key = "'fenced'", waitFor = "0s", failOnLoss = false)
    public String fenced() {
      LockAssertions.loseLease(STORE, CurrentLease.get());
      return "written";
    }
  }

  @Test
  void lockIsHeldOnlyWhileMethodRuns() throws Exception {
    assertThat(service.call("held", () -> LockAssertions.isFree(OBSERVER, "held"))).isFalse();
    assertThat(LockAssertions.isFree(OBSERVER, "held")).isTrue();
  }

  @Test
  void methodExceptionPropagatesAndReleasesLock() {
    IOException failure = new IOException("disk");
    assertThatThrownBy(() ->
            service.call(
                "failing",
                () -> {
                  throw failure;
                }))
        .isSameAs(failure);
    assertThat(LockAssertions.isFree(OBSERVER, "failing")).isTrue();
  }

  @Test
  void keyResolvesArgumentsBeansAndPlaceholders() {
    assertThat(service.reserve(new Order("tea"), 7)).isEqualTo("eu:tea:7:7:eu");
  }

  @Test
  void keySupportsConcatenationConditionalsAndArithmetic() {
    assertThat(service.joined("eu", 7)).isEqualTo("eu7:stock");
    assertThat(service.chosen(true, null)).isEqualTo("stock");
    assertThat(service.chosen(false, List.of("tea", "jam"))).isEqualTo("stock:[tea, jam]");
    assertThat(service.nextShelf(7)).isEqualTo("shelf:8");
  }

  @Test
  void nullOperandInKeyFailsCall() {
    assertThatThrownBy(() -> service.joined("eu", null))
        .hasMessageContainingAll("Service.joined", "#item", "null");
    assertThatThrownBy(() -> service.chosen(false, null))
        .hasMessageContainingAll("Service.chosen", "#item", "null");
  }

  @Test
  void identityHashInKeyFailsCall() {
    Object plain = new Object();
    for (Object item : List.of(List.of(plain), Optional.of(plain), Map.of("id", plain), plain)) {
      assertThatThrownBy(() -> service.joined("eu", item)).hasMessageContaining("text differs");
      assertThatThrownBy(() -> service.chosen(false, item)).hasMessageContaining("text differs");
    }
  }

  @Test
  void argumentIsNotEvaluatedAsExpression() {
    assertThat(service.restock("${shop.region}' + #p0")).isEqualTo("stock:${shop.region}' + #p0");
  }

  @Test
  void callOnHeldLockTimesOutAfterWaitFor() {
    try (Lease elsewhere = STORE.holdElsewhere("eu:jam:1:1:eu")) {
      long start = System.nanoTime();
      assertThatThrownBy(() -> service.reserve(new Order("jam"), 1))
          .isInstanceOf(LockTimeoutException.class)
          .hasMessageContaining(elsewhere.name());
      assertThat(Duration.ofNanos(System.nanoTime() - start))
          .isGreaterThanOrEqualTo(Duration.ofMillis(200));
    }
  }

  @Test
  void annotationOnInterfaceMethodAcquiresLock() {
    assertThat(CONTEXT.getBean(Report.class).write("monday")).isEqualTo("report:monday");
  }

  @Test
  void metaAnnotationAcquiresLock() {
    assertThat(service.restock("tea")).isEqualTo("stock:tea");
  }

  @Test
  void currentLeaseReturnsInnermostLease() throws Exception {
    Inner inner = CONTEXT.getBean(Inner.class);
    assertThat(
            service.call(
                "outer", () -> inner.lease("inner").name() + " " + CurrentLease.get().name()))
        .isEqualTo("inner outer");
    assertThatThrownBy(CurrentLease::get)
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("@WithLock");
  }

  @Test
  void nestedCallWithSameNameReusesLease() throws Exception {
    service.call(
        "twice",
        () -> {
          assertThat(CONTEXT.getBean(Inner.class).lease("twice").token())
              .isEqualTo(CurrentLease.get().token());
          assertThat(LockAssertions.isFree(OBSERVER, "twice")).isFalse();
          return null;
        });
    assertThat(LockAssertions.isFree(OBSERVER, "twice")).isTrue();
  }

  @Test
  void leaseLossThrowsWhenMethodReturns() {
    assertThatThrownBy(() ->
            service.call(
                "lost",
                () -> {
                  LockAssertions.loseLease(STORE, CurrentLease.get());
                  return "done";
                }))
        .isInstanceOf(LockLostException.class);
    assertThat(Thread.interrupted()).isFalse();
  }

  @Test
  void leaseLossWithoutFailOnLossReturnsResult() {
    assertThat(service.fenced()).isEqualTo("written");
  }

  @Test
  void interruptOnLossInterruptsMethodAndClearsInterruptFlag() {
    AtomicBoolean interrupted = new AtomicBoolean();
    Runnable untilInterrupted =
        () -> {
          STORE.loseLease("interrupting");
          long end = System.nanoTime() + TestApplication.TEST_TIMEOUT.toNanos();
          while (!Thread.currentThread().isInterrupted() && System.nanoTime() - end < 0) {
            LockSupport.parkNanos(1_000_000);
          }
          interrupted.set(Thread.currentThread().isInterrupted());
        };
    assertThatThrownBy(() -> service.interrupting(untilInterrupted))
        .isInstanceOf(LockLostException.class);
    assertThat(Thread.interrupted()).as("interrupted after the call").isFalse();
    assertThat(interrupted).isTrue();
  }

  @Test
  void reentriesWithInterruptOnLossRegisterOneLossAction() {
    AtomicInteger actionCount = new AtomicInteger();
    Lease lease = STORE.holdElsewhere("counted");
    Lease counting =
        (Lease)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Lease.class},
                (proxy, method, arguments) ->
                    switch (method.getName()) {
                      case "onLost" -> actionCount.incrementAndGet();
                      case "of" -> proxy;
                      case "equals" -> Proxy.isProxyClass(arguments[0].getClass());
                      default -> method.invoke(lease, arguments);
                    });
    MethodInvocation invocation =
        (MethodInvocation)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {MethodInvocation.class},
                (_, _, _) -> null);
    try (lease) {
      for (int entry = 0; entry < 100; entry++) {
        assertThatCode(() -> new LockInvocationContext(counting, true, true).proceed(invocation))
            .doesNotThrowAnyException();
      }
    }
    assertThat(actionCount).hasValue(1);
  }

  @Test
  void leaseLossRacingWithReturnLeavesNoInterruptFlag() throws InterruptedException {
    for (int round = 0; round < 100; round++) {
      CountDownLatch lossNotified = new CountDownLatch(1);
      Runnable loseAndReturn =
          () -> {
            CurrentLease.get().onLost(lossNotified::countDown);
            STORE.loseLease("interrupting");
          };
      assertThatThrownBy(() -> service.interrupting(loseAndReturn))
          .isInstanceOf(LockLostException.class);
      assertThat(lossNotified.await(30, SECONDS)).isTrue();
      LockAssertions.awaitFree(OBSERVER, "interrupting");
      assertThat(Thread.interrupted()).isFalse();
    }
  }

  @Test
  void nullKeyFailsCallAndNamesMethod() {
    assertThatThrownBy(() -> CONTEXT.getBean(Inner.class).lease(null))
        .hasMessageContainingAll("Inner.lease", "null");
  }
}
