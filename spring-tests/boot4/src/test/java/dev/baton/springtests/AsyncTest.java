package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.LockTimeoutException;
import dev.baton.TestStore;
import dev.baton.spring.CurrentLease;
import dev.baton.spring.WithLock;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@Timeout(60)
class AsyncTest {
  private static final TestStore STORE = TestStore.named("async");

  @AutoClose private static final Baton OBSERVER = Baton.connect(STORE.url());

  @AutoClose
  private static final ConfigurableApplicationContext CONTEXT =
      new TestApplication(Service.class).on(STORE).start();

  private final Service service = CONTEXT.getBean(Service.class);
  private final AtomicInteger started = new AtomicInteger();
  private final CompletableFuture<String> work = new CompletableFuture<>();

  static class Service {
    @WithLock(key = "#name", waitFor = "30s")
    public CompletionStage<String> stage(String name, Supplier<CompletableFuture<String>> work) {
      return work.get();
    }

    @WithLock(key = "#name", waitFor = "30s")
    public Mono<String> mono(String name, Supplier<CompletableFuture<String>> work) {
      return Mono.fromFuture(work.get());
    }

    @WithLock(key = "#name", waitFor = "30s")
    public Flux<String> flux(String name, Supplier<CompletableFuture<String>> work) {
      return Flux.just("first").concatWith(Mono.fromFuture(work.get()));
    }

    @WithLock(key = "'interrupting'", interruptOnLoss = true)
    public CompletableFuture<String> interrupting(CompletableFuture<String> work) {
      return work;
    }

    @WithLock(key = "'fenced'", failOnLoss = false)
    public CompletableFuture<String> fencedStage() {
      LockAssertions.loseLease(STORE, CurrentLease.get());
      return CompletableFuture.completedFuture("written");
    }

    @WithLock(key = "'fenced'", failOnLoss = false)
    public Mono<String> fencedMono() {
      LockAssertions.loseLease(STORE, CurrentLease.get());
      return Mono.just("written");
    }

    @WithLock(key = "'busy'", waitFor = "0s")
    public Mono<String> withShortWait() {
      return Mono.just("ran");
    }
  }

  /** Calls the method that returns {@code kind}, under the lock of that name. */
  private CompletableFuture<String> call(String kind, CompletableFuture<String> result) {
    Supplier<CompletableFuture<String>> counted =
        () -> {
          started.incrementAndGet();
          return result;
        };
    return switch (kind) {
      case "stage" -> service.stage(kind, counted).toCompletableFuture();
      case "mono" -> service.mono(kind, counted).toFuture();
      default -> service.flux(kind, counted).last().toFuture();
    };
  }

  private CompletableFuture<String> startWork(String kind) {
    CompletableFuture<String> call = call(kind, work);
    LockAssertions.waitUntil(() -> work.getNumberOfDependents() > 0);
    assertThat(LockAssertions.isFree(OBSERVER, kind)).isFalse();
    return call;
  }

  @ParameterizedTest
  @ValueSource(strings = {"stage", "mono", "flux"})
  void secondCallFromSameThreadWaitsUntilFirstResultCompletes(String kind) {
    CompletableFuture<String> first = startWork(kind);
    CompletableFuture<String> second = call(kind, CompletableFuture.completedFuture("two"));
    LockAssertions.waitUntil(() -> !CONTEXT.getBean(Baton.class).snapshot().waiters().isEmpty());
    assertThat(started).hasValue(1);

    work.complete("one");
    assertThat(first.join()).isEqualTo("one");
    assertThat(second.join()).isEqualTo("two");
    LockAssertions.awaitFree(OBSERVER, kind);
  }

  @ParameterizedTest
  @ValueSource(strings = {"stage", "mono", "flux"})
  void failedResultReleasesLock(String kind) {
    CompletableFuture<String> call = startWork(kind);
    IOException failure = new IOException("disk");
    work.completeExceptionally(failure);
    assertThatThrownBy(call::join).cause().isSameAs(failure);
    LockAssertions.awaitFree(OBSERVER, kind);
  }

  @ParameterizedTest
  @ValueSource(strings = {"stage", "mono", "flux"})
  void cancellingResultCancelsWorkAndReleasesLock(String kind) {
    CompletableFuture<String> call = startWork(kind);
    call.cancel(false);
    LockAssertions.awaitFree(OBSERVER, kind);
    assertThat(work).isCancelled();
  }

  @ParameterizedTest
  @ValueSource(strings = {"stage", "mono", "flux"})
  void callCancelledWhileWaitingLeavesQueueAndNeverRuns(String kind) {
    Baton baton = CONTEXT.getBean(Baton.class);
    try (Lease elsewhere = STORE.holdElsewhere(kind)) {
      CompletableFuture<String> call = call(elsewhere.name(), work);
      LockAssertions.waitUntil(() -> !baton.snapshot().waiters().isEmpty());
      call.cancel(false);
      LockAssertions.waitUntil(() -> baton.snapshot().waiters().isEmpty());
    }
    LockAssertions.awaitFree(baton, kind);
    assertThat(started).hasValue(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"stage", "mono", "flux"})
  void leaseLossFailsResult(String kind) {
    CompletableFuture<String> call = startWork(kind);
    STORE.loseLease(kind);
    LockAssertions.awaitFree(OBSERVER, kind);
    work.complete("late");
    assertThatThrownBy(call::join).hasCauseInstanceOf(LockLostException.class);
  }

  @Test
  void leaseLossWithInterruptOnLossFailsPendingStage() {
    CompletableFuture<String> call = service.interrupting(work);
    LockAssertions.waitUntil(() -> work.getNumberOfDependents() > 0);
    STORE.loseLease("interrupting");
    assertThatThrownBy(call::join).hasCauseInstanceOf(LockLostException.class);
    assertThat(work).isCompletedExceptionally();
  }

  @Test
  void leaseLossWithoutFailOnLossReturnsResult() {
    assertThat(service.fencedStage().join()).isEqualTo("written");
    assertThat(service.fencedMono().block()).isEqualTo("written");
  }

  @Test
  void eachSubscriptionAcquiresLock() {
    Mono<String> mono = service.withShortWait();
    try (Lease elsewhere = STORE.holdElsewhere("busy")) {
      assertThatThrownBy(mono::block)
          .isInstanceOf(LockTimeoutException.class)
          .hasMessageContaining(elsewhere.name());
    }
    assertThat(mono.block()).isEqualTo("ran");
  }
}
