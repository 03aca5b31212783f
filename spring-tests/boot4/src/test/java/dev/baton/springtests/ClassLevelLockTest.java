package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Lease;
import dev.baton.LockTimeoutException;
import dev.baton.TestStore;
import dev.baton.spring.CurrentLease;
import dev.baton.spring.RunOnce;
import dev.baton.spring.WithLock;
import jakarta.annotation.PostConstruct;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.beans.factory.BeanNameAware;
import org.springframework.context.ConfigurableApplicationContext;

@Timeout(60)
class ClassLevelLockTest {
  private static final TestStore STORE = TestStore.named("class-level");

  @AutoClose
  private static final ConfigurableApplicationContext CONTEXT =
      new TestApplication(Stock.class, Report.class, Mailer.class).starterAlone().on(STORE).start();

  @Retention(RetentionPolicy.RUNTIME)
  @WithLock(key = "'report'")
  @interface ReportLock {}

  @Retention(RetentionPolicy.RUNTIME)
  @RunOnce
  @interface Nightly {}

  @WithLock(key = "'stock:' + #p0", waitFor = "0s")
  static class Stock implements BeanNameAware {
    @PostConstruct
    public void initialize() {}

    @Override
    public void setBeanName(String name) {}

    public String deduct(String sku) {
      return CurrentLease.get().name();
    }

    public String deductAgain(String sku) {
      return deduct(sku);
    }

    @WithLock(key = "'all'")
    public String count() {
      return CurrentLease.get().name();
    }

    String describe() {
      return "unlocked";
    }

    @Override
    public String toString() {
      return "stock";
    }
  }

  @ReportLock
  static class BaseReport {}

  static class Report extends BaseReport {
    public String write() {
      return CurrentLease.get().name();
    }
  }

  @WithLock(key = "'mail'")
  interface Sender {
    String send();
  }

  static class Mailer implements Sender {
    @Override
    public String send() {
      return CurrentLease.get().name();
    }
  }

  @WithLock(key = "'stock:' + #sku")
  static class MissingVariable {
    public void count() {}
  }

  @Nightly
  static class JobOnClass {}

  @Test
  void classAnnotationAppliesToPublicMethodsWithoutTheirOwn() {
    Stock stock = CONTEXT.getBean(Stock.class);
    assertThat(
            List.of(
                stock.deduct("tea"),
                stock.deductAgain("jam"),
                stock.count(),
                stock.describe(),
                stock.toString()))
        .containsExactly("stock:tea", "stock:jam", "all", "unlocked", "stock");
    try (Lease _ = STORE.holdElsewhere("stock:tea")) {
      assertThatThrownBy(() -> stock.deduct("tea")).isInstanceOf(LockTimeoutException.class);
    }
  }

  @Test
  void classAnnotationAppliesThroughMetaAnnotationSuperclassAndInterface() {
    assertThat(CONTEXT.getBean(Report.class).write()).isEqualTo("report");
    assertThat(CONTEXT.getBean(Sender.class).send()).isEqualTo("mail");
  }

  @Test
  void methodWithoutKeyParameterFailsStartup() {
    assertThat(
            new TestApplication(MissingVariable.class).starterAlone().on(STORE).getStartupFailure())
        .contains("MissingVariable.count", "#sku");
  }

  @Test
  void runOnceOnClassFailsStartup() {
    assertThat(new TestApplication(JobOnClass.class).starterAlone().on(STORE).getStartupFailure())
        .contains("JobOnClass", "each @Scheduled method");
  }
}
