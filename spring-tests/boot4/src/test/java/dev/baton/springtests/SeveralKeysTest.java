package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockTimeoutException;
import dev.baton.TestStore;
import dev.baton.spring.CurrentLease;
import dev.baton.spring.WithLock;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.context.ConfigurableApplicationContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Several keys and the read mode. */
@Timeout(60)
class SeveralKeysTest {
  private static final TestStore STORE = TestStore.named("several");

  @AutoClose private static final Baton OBSERVER = Baton.connect(STORE.url());

  @AutoClose
  private static final ConfigurableApplicationContext CONTEXT =
      new TestApplication(Bank.class).on(STORE).start();

  private final Bank bank = CONTEXT.getBean(Bank.class);

  record Line(Object sku) {}

  record Order(List<Line> lines) {}

  static class Bank {
    @WithLock(
        key = {"#from", "#to"},
        waitFor = "30s")
    public void transfer(String from, String to, Runnable work) {
      work.run();
    }

    @WithLock(key = "#names", waitFor = "0s")
    public List<String> names(Object names) {
      return CurrentLease.get().names();
    }

    @WithLock(key = {"#order.lines.!['stock:' + sku]", "{'till:' + #till, 'day'}"})
    public List<String> sell(Order order, Object till) {
      return CurrentLease.get().names();
    }

    @WithLock(
        key = {"'a'", "'b'"},
        read = true)
    public void read(Runnable work) {
      work.run();
    }

    @WithLock(
        key = {"'a'", "'b'"},
        read = true)
    public CompletableFuture<Void> readStage(Runnable work) {
      return CompletableFuture.runAsync(work);
    }

    @WithLock(
        key = {"'a'", "'b'"},
        read = true)
    public Mono<Void> readMono(Runnable work) {
      return Mono.fromRunnable(work);
    }

    @WithLock(
        key = {"'a'", "'b'"},
        read = true)
    public Flux<Object> readFlux(Runnable work) {
      return Mono.fromRunnable(work).flux();
    }
  }

  @Test
  void oppositeTransfersExcludeEachOtherAndNeverDeadlock() {
    AtomicInteger count = new AtomicInteger();
    Runnable unsafeIncrement =
        () -> {
          int before = count.get();
          LockSupport.parkNanos(100_000);
          count.set(before + 1);
        };
    Stream.of("ab", "ba", "bc", "ca")
        .map(pair ->
            CompletableFuture.runAsync(
                () -> {
                  for (int i = 0; i < 100; i++) {
                    bank.transfer(pair.substring(0, 1), pair.substring(1), unsafeIncrement);
                  }
                },
                task -> new Thread(task).start()))
        .toList()
        .forEach(CompletableFuture::join);
    assertThat(count).hasValue(400);
    MeterRegistry meters = CONTEXT.getBean(MeterRegistry.class);
    assertThat(meters.get("baton.hold").timers()).hasSize(1);
    LockAssertions.waitUntil(() -> meters.get("baton.held").gauge().value() == 0);
  }

  @Test
  void collectionOrArrayKeyLocksEachElement() {
    assertThat(bank.names(List.of("b", "a", "b"))).containsExactly("a", "b");
    assertThat(bank.names(new long[] {2, 1})).containsExactly("1", "2");
    assertThat(bank.sell(new Order(List.of(new Line("tea"), new Line(7))), 1))
        .containsExactly("day", "stock:7", "stock:tea", "till:1");
  }

  @Test
  void invalidElementOfKeyFailsCall() {
    assertThatThrownBy(() -> bank.names(Set.of())).hasMessageContainingAll("Bank.names", "no name");
    assertThatThrownBy(() -> bank.names(Arrays.asList("a", null))).hasMessageContaining("null");
    assertThatThrownBy(() -> bank.names(List.of("a", ""))).hasMessageContaining("empty");
    assertThatThrownBy(() -> bank.names(new byte[] {1})).hasMessageContaining("text differs");
    assertThatThrownBy(() -> bank.sell(new Order(List.of(new Line(null))), 1))
        .hasMessageContaining("sku in the key is null");
    assertThatThrownBy(() -> bank.sell(new Order(List.of(new Line(new Object()))), 1))
        .hasMessageContaining("text differs");
    assertThatThrownBy(() -> bank.sell(new Order(List.of()), null))
        .hasMessageContaining("#till in the key is null");
  }

  @Test
  void timeoutOnOneNameReleasesOtherNames() {
    try (Lease elsewhere = STORE.holdElsewhere("b")) {
      assertThatThrownBy(() -> bank.names(List.of("a", elsewhere.name())))
          .isInstanceOf(LockTimeoutException.class);
      assertThat(LockAssertions.isFree(OBSERVER, "a")).isTrue();
    }
  }

  @Test
  void readModeAdmitsReadersAndExcludesWritersForEveryReturnType() {
    List<Consumer<Runnable>> kinds =
        List.of(
            bank::read,
            work -> bank.readStage(work).join(),
            work -> bank.readMono(work).block(),
            work -> bank.readFlux(work).blockLast());
    AtomicInteger runs = new AtomicInteger();
    for (Consumer<Runnable> kind : kinds) {
      kind.accept(() -> {
        OBSERVER.on("a", "b").read().acquire(Duration.ZERO).close();
        assertThat(List.of("a", "b")).noneMatch(name -> LockAssertions.isFree(OBSERVER, name));
        runs.incrementAndGet();
      });
      assertThat(List.of("a", "b")).allMatch(name -> LockAssertions.isFree(OBSERVER, name));
    }
    assertThat(runs).hasValue(kinds.size());
  }

  @Test
  void nestedCallAllowsReadAfterWriteAndRefusesUpgrade() {
    bank.transfer("a", "b", () -> bank.read(() -> CurrentLease.get().ensureValid()));
    assertThatThrownBy(() -> bank.read(() -> bank.transfer("a", "c", () -> {})))
        .isInstanceOf(IllegalStateException.class);
    assertThat(List.of("a", "b", "c")).allMatch(name -> LockAssertions.isFree(OBSERVER, name));
  }
}
