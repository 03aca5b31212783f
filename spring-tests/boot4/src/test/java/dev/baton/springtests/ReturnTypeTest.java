package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.LockTimeoutException;
import dev.baton.TestStore;
import dev.baton.spring.WithLock;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.ResponseEntity;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Results whose work goes on after the method has returned. */
@Timeout(90)
class ReturnTypeTest {
  private static final TestStore STORE = TestStore.named("return-types");

  @AutoClose private static final Baton OBSERVER = Baton.connect(STORE.url());

  @AutoClose
  private static final ConfigurableApplicationContext CONTEXT =
      new TestApplication(Service.class).starterAlone().on(STORE).start();

  private final Service service = CONTEXT.getBean(Service.class);
  private final CompletableFuture<String> work = new CompletableFuture<>();

  static class Service {
    @WithLock(key = "#name", waitFor = "0s")
    public Object returnObject(String name, Supplier<Object> result) {
      return result.get();
    }

    @WithLock(key = "#name")
    public ResponseEntity<?> returnResponse(String name, Object body) {
      return ResponseEntity.ok(body);
    }

    @WithLock(key = "'finished'")
    public ResponseEntity<Optional<Map<String, List<Class<? extends Callable<?>>>>>>
        returnFinished() {
      return ResponseEntity.ok(Optional.empty());
    }
  }

  static class Returning<T> {
    @WithLock(key = "'stock'")
    public T deduct() {
      return null;
    }
  }

  static class OfCallable extends Returning<Callable<String>> {}

  static class OfStream extends Returning<Stream<String>> {}

  static class OfIntStream extends Returning<IntStream> {}

  static class OfEmitter extends Returning<SseEmitter> {}

  static class OfStreamingBody extends Returning<ResponseEntity<StreamingResponseBody>> {}

  static class OfResponseWithMono extends Returning<ResponseEntity<Mono<String>>> {}

  static class OfFutures extends Returning<List<CompletableFuture<String>>> {}

  static class OfFlowPublisher extends Returning<Flow.Publisher<String>> {}

  static class OfMonoWithFlux {
    @WithLock(key = "'stock'")
    public Mono<ResponseEntity<Flux<String>>> deduct() {
      return Mono.empty();
    }
  }

  @ParameterizedTest
  @ValueSource(
      classes = {
        OfCallable.class,
        OfStream.class,
        OfIntStream.class,
        OfEmitter.class,
        OfStreamingBody.class,
        OfResponseWithMono.class,
        OfFutures.class,
        OfFlowPublisher.class,
        OfMonoWithFlux.class
      })
  void returnTypeWhoseWorkOutlivesLockFailsStartup(Class<?> bean) {
    assertThat(new TestApplication(bean).starterAlone().on(STORE).getStartupFailure())
        .contains(".deduct: it returns", "goes on after", "CompletionStage, Mono or Flux");
  }

  @Test
  void futureReturnedAsObjectKeepsTheLockAlsoFromItsOwnThread() {
    assertThat(service.returnObject("object", () -> service.returnObject("object", () -> work)))
        .isSameAs(work);
    assertThat(LockAssertions.isFree(OBSERVER, "object")).isFalse();
    assertThatThrownBy(() -> service.returnObject("object", () -> "second"))
        .isInstanceOf(LockTimeoutException.class);
    work.complete("done");
    LockAssertions.awaitFree(OBSERVER, "object");
  }

  @Test
  void futureInAResponseKeepsTheLock() {
    assertThat(service.returnResponse("response", work).getBody()).isSameAs(work);
    assertThat(LockAssertions.isFree(OBSERVER, "response")).isFalse();
    work.completeExceptionally(new IOException("disk"));
    LockAssertions.awaitFree(OBSERVER, "response");
  }

  @Test
  void futureUnderTheCallersOwnLockEndsBeforeTheCallReturns() {
    CONTEXT
        .getBean(Baton.class)
        .withLock(
            "outer",
            Duration.ZERO,
            _ ->
                service.returnObject(
                    "outer", () -> work.completeOnTimeout("done", 50, TimeUnit.MILLISECONDS)));
    assertThat(work).isCompleted();
  }

  @Test
  void lazyResultReturnedAsObjectIsRefusedBeforeItsWorkRuns() {
    for (Object lazy : List.of(Mono.just(1), Stream.of(1), (Callable<Integer>) () -> 1)) {
      assertThatIllegalStateException()
          .isThrownBy(() -> service.returnObject("lazy", () -> lazy))
          .withMessageContaining("Service.returnObject: it returned a");
    }
    assertThat(LockAssertions.isFree(OBSERVER, "lazy")).isTrue();
  }

  @Test
  void completedResultReleasesLockImmediately() {
    assertThat(service.returnFinished().getBody()).isEmpty();
    assertThat(service.returnObject("finished", () -> List.of(1))).isEqualTo(List.of(1));
    assertThat(LockAssertions.isFree(OBSERVER, "finished")).isTrue();
  }
}
