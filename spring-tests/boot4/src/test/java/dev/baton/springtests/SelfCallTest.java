package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.TestStore;
import dev.baton.spring.CurrentLease;
import dev.baton.spring.RunOnce;
import dev.baton.spring.WithLock;
import jakarta.annotation.PostConstruct;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Lazy;
import org.springframework.scheduling.annotation.Scheduled;

/** Calls of annotated methods on {@code this}. */
@Timeout(120)
class SelfCallTest {
  private static final TestStore STORE = TestStore.named("self-calls");

  record Line(String sku, long count) {}

  static class Stock {
    @WithLock(key = "'stock:' + #sku")
    public String deduct(String sku) {
      return CurrentLease.get().name();
    }
  }

  static class Direct extends Stock {
    public void sell(String sku) {
      deduct(sku);
    }
  }

  static class FromLambda extends Stock {
    public void sell(List<String> skus) {
      skus.forEach(sku -> deduct(sku.strip()));
    }
  }

  static class FromMethodReference extends Stock {
    public Function<String, String> sell() {
      return this::deduct;
    }
  }

  static class FromAnonymousClass extends Stock {
    public void sell(String sku) {
      new Runnable() {
        @Override
        public void run() {
          deduct(sku);
        }
      }.run();
    }
  }

  static class ThroughPrivateMethodsAndALocal extends Stock {
    public void sell(long count, double price) {
      try {
        for (long index = 0; index < count << 1; index += price > 0 ? 1 : 2) {
          repeat(index, this);
        }
      } catch (ArithmeticException e) {
        throw new IllegalArgumentException(e);
      }
    }

    private static void repeat(long index, Stock stock) {
      Stock alias = stock;
      alias.deduct(index > 0 ? "tea" : "jam");
    }
  }

  static class FromInitMethod extends Stock {
    @PostConstruct
    @SuppressWarnings("UnusedMethod") // Spring calls it.
    private void sell() {
      deduct("tea");
    }
  }

  static class UnderAnotherKey extends Stock {
    @WithLock(key = "'order:' + #sku")
    public void sell(String sku) {
      deduct(sku);
    }
  }

  static class UnderTheSameKeyWithAnotherArgument extends Stock {
    @WithLock(key = "'stock:' + #sku")
    public void sell(String sku, String gift) {
      deduct(gift);
    }
  }

  static class UnderAReadLock extends Stock {
    @WithLock(key = "'stock:' + #sku", read = true)
    public void sell(String sku) {
      deduct(sku);
    }
  }

  static class OnAnotherThread extends Stock {
    @WithLock(key = "'stock:' + #sku")
    public void sell(String sku, Executor executor) {
      executor.execute(() -> deduct(sku));
    }
  }

  static class FromATaskList extends Stock {
    @WithLock(key = "'stock:' + #sku")
    public void sell(String sku, List<Runnable> tasks) {
      tasks.add(() -> deduct(sku));
    }
  }

  static class OnAConditionalReceiver extends Stock {
    public void sell(Stock other) {
      (other != null ? other : this).deduct("tea");
    }
  }

  static class Overload extends Stock {
    public String deduct(int number) {
      return super.deduct("item " + number);
    }
  }

  abstract static class Template<T> {
    public void sell(T sku) {
      deduct(sku);
    }

    public abstract void deduct(T sku);
  }

  static class FromGenericSuperclass extends Template<String> {
    @Override
    @WithLock(key = "#sku")
    public void deduct(String sku) {}
  }

  interface Seller {
    default void sell() {
      deduct();
    }

    @WithLock(key = "'stock'")
    void deduct();
  }

  static class FromDefaultMethod implements Seller {
    @Override
    public void deduct() {}
  }

  static class Job {
    @RunOnce
    @Scheduled(cron = "-")
    public void deduct() {}

    public void sell() {
      deduct();
    }
  }

  static class Correct extends Stock {
    @Autowired @Lazy private Correct self;
    @Autowired private Baton baton;

    public String throughProxy(String sku) {
      return self.deduct(sku);
    }

    public String throughProxyInLambda(String sku) {
      return Optional.of(sku).map(self::deduct).orElseThrow();
    }

    public String throughProxyIfInjected(String sku) {
      return (self != null ? self : this).deduct(sku);
    }

    public String onAnotherInstance(Stock other) {
      return other.deduct("tea");
    }

    @Override
    public String deduct(String sku) {
      return super.deduct(sku);
    }

    @WithLock(key = "'stock:' + #p1")
    public String underSameKey(long count, String product) {
      String name = "";
      for (long index = 0; index < count; index++) {
        name = delegate(product);
      }
      return name;
    }

    private String delegate(String sku) {
      return Optional.of(1).map(_ -> deduct(sku)).orElseThrow();
    }

    @WithLock(key = "'stock:tea'")
    public String underSameConstant() {
      return deduct("tea");
    }

    @WithLock(key = {"'stock:' + #from", "'stock:' + #line.sku"})
    public String underSeveralKeys(String from, Line line) {
      return deduct(from) + deduct(line.sku());
    }

    @WithLock(key = "#lines.!['stock:' + sku]")
    public void underProjection(List<Line> lines) {
      for (Line line : lines) {
        deduct(line.sku());
      }
      lines.forEach(line -> deduct(line.sku()));
    }

    @WithLock(key = "'stock:' + #sku")
    public CompletableFuture<String> inOwnStage(String sku) {
      return CompletableFuture.completedFuture(1).thenApply(_ -> deduct(sku));
    }

    public String underWithLock(String sku) {
      return baton.withLock("stock:" + sku, Duration.ZERO, _ -> deduct(sku));
    }
  }

  @ParameterizedTest
  @ValueSource(
      classes = {
        Direct.class,
        FromLambda.class,
        FromMethodReference.class,
        FromAnonymousClass.class,
        ThroughPrivateMethodsAndALocal.class,
        FromInitMethod.class,
        UnderAnotherKey.class,
        UnderTheSameKeyWithAnotherArgument.class,
        UnderAReadLock.class,
        OnAnotherThread.class,
        FromATaskList.class,
        OnAConditionalReceiver.class,
        FromGenericSuperclass.class,
        FromDefaultMethod.class,
        Job.class
      })
  void unlockedSelfCallFailsStartupAndNamesBothMethods(Class<?> bean) {
    assertThat(new TestApplication(bean).starterAlone().on(STORE).getStartupFailure())
        .containsPattern(
            "SelfCallTest\\$\\w+\\.deduct: \\S+SelfCallTest\\$\\w+\\.sell calls it on this")
        .contains("injected proxy");
  }

  @Test
  void overloadThatCallsSuperFailsStartup() {
    assertThat(new TestApplication(Overload.class).starterAlone().on(STORE).getStartupFailure())
        .contains("Overload.deduct calls it on this");
  }

  @Test
  void callsThroughProxyOrUnderSameKeyAreAccepted() {
    try (var context = new TestApplication(Correct.class).starterAlone().on(STORE).start()) {
      Correct bean = context.getBean(Correct.class);
      assertThat(
              List.of(
                  bean.throughProxy("tea"),
                  bean.throughProxyInLambda("tea"),
                  bean.underSameKey(2, "tea"),
                  bean.underSameConstant()))
          .containsOnly("stock:tea");
    }
  }
}
