package dev.baton.internal.engine;

import static dev.baton.JobRun.Outcome.SKIPPED;
import static dev.baton.JobRun.Outcome.STORE_UNAVAILABLE;
import static dev.baton.JobRun.Outcome.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.JobRun.Outcome;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.Tick;
import dev.baton.internal.engine.dispatch.EngineRuntime;
import dev.baton.internal.support.Deferrable;
import dev.baton.spi.LockStore;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.VersionedRecord;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Jobs on the memory store's locks, with records and clocks that the test controls. */
@Timeout(30)
class JobClockAndOutageTest {
  private static final Duration HOUR = Duration.ofHours(1);
  private static final Duration LEASE = Duration.ofSeconds(10);
  private static final Duration STORE_TIMEOUT = Duration.ofSeconds(3);
  private static final Tick DAILY = Tick.at(Instant.EPOCH, Instant.EPOCH.plus(Duration.ofDays(1)));

  private final String url = "memory:" + UUID.randomUUID();
  private final List<Baton> nodes = new ArrayList<>();
  private final AtomicLong monotonicNanos = new AtomicLong();
  private volatile Duration storeClockStep = Duration.ZERO;
  private volatile StoreQuery.WriteRecord lastWrite;
  private volatile long lastWriteStoreNanos;
  private volatile Function<StoreQuery<?>, CompletableFuture<?>> queryHandler = this::executeQuery;

  @AfterEach
  void closeNodes() {
    nodes.forEach(Baton::close);
  }

  static List<Tick> createIntervalTicks() {
    return List.of(Tick.fixedRate(HOUR), Tick.fixedDelay(HOUR));
  }

  @ParameterizedTest
  @MethodSource("createIntervalTicks")
  void forwardStepOfTheStoreClockRepeatsNoTick(Tick tick) {
    List<Baton> informedNodes = runOnOneOfThreeNodes(tick);

    // The second step also expires the record.
    for (Duration step : List.of(HOUR.multipliedBy(2), Duration.ofDays(40))) {
      storeClockStep = step;
      assertThat(informedNodes).map(node -> runJob(node, tick)).containsOnly(SKIPPED);
    }
  }

  @ParameterizedTest
  @MethodSource("createIntervalTicks")
  void backwardStepOfTheStoreClockSkipsNoTick(Tick tick) {
    for (int index = 0; index < 3; index++) {
      monotonicNanos.addAndGet(HOUR.multipliedBy(10).toNanos());
      Baton node = runOnOneOfThreeNodes(tick).get(index);

      storeClockStep = storeClockStep.minus(HOUR.multipliedBy(2));
      monotonicNanos.addAndGet(HOUR.toNanos());

      assertThat(runJob(node, tick)).as("the call on node %d", index).isEqualTo(SUCCEEDED);
    }
  }

  @Test
  void directCallFailsAfterOneLeaseAndTheStoreTimeout() {
    queryHandler = _ -> failAfter(Duration.ofSeconds(7), Duration.ofMillis(1));

    assertThat(runJob(connect(), DAILY)).isEqualTo(STORE_UNAVAILABLE);
    assertThat(Duration.ofNanos(monotonicNanos.get())).isEqualTo(Duration.ofSeconds(14));
  }

  @Test
  void directCallOutlastsAGracePeriodThatFollowsAnOutage() {
    queryHandler =
        query ->
            switch ((int) Duration.ofNanos(monotonicNanos.get()).toSeconds()) {
              case 0 -> failAfter(Duration.ofSeconds(5), Duration.ofMillis(1));
              case 5 -> failAfter(Duration.ofSeconds(2), Duration.ofSeconds(8));
              case 7 -> failAfter(Duration.ofSeconds(8), Duration.ofMillis(1));
              default -> executeQuery(query);
            };

    assertThat(runJob(connect(), DAILY)).isEqualTo(SUCCEEDED);
  }

  @Test
  void deferredCallRunsTheTickWhoseStartRecordWasNotConfirmed() {
    Baton node = connect();
    queryHandler =
        query -> {
          CompletableFuture<?> result = executeQuery(query);
          return query instanceof StoreQuery.WriteRecord
              ? failAfter(Duration.ZERO, Duration.ofMillis(1))
              : result;
        };
    DeferrableJob job = new DeferrableJob(new CompletableFuture<>());

    assertThat(node.runOnce("job", DAILY, job)).isEqualTo(STORE_UNAVAILABLE);
    queryHandler = this::executeQuery;
    job.resubmission().join();

    assertThat(node.runOnce("job", DAILY, job)).isEqualTo(SUCCEEDED);
  }

  @Test
  void deferrableCallReturnsWhileTheStoreDoesNotRespond() {
    CompletableFuture<Object> response = new CompletableFuture<>();
    queryHandler = _ -> response;
    Baton node = connect(HOUR);
    DeferrableJob job = new DeferrableJob(new CompletableFuture<>());

    assertThat(node.runOnce("job", DAILY, job)).isEqualTo(STORE_UNAVAILABLE);
    assertThat(job.resubmission()).isNotDone();
    response.complete(List.of());

    job.resubmission().join();
  }

  private record DeferrableJob(CompletableFuture<Void> resubmission)
      implements Baton.Job<RuntimeException>, Deferrable {
    @Override
    public void run(Lease lease) {}

    @Override
    public void resubmit() {
      resubmission.complete(null);
    }
  }

  /** Returns the runner, a node that saw only the start of its run, and one that saw its end. */
  private List<Baton> runOnOneOfThreeNodes(Tick tick) {
    List<Baton> created = List.of(connect(), connect(), connect());
    Baton.Job<RuntimeException> job =
        _ -> {
          assertThat(runJob(created.get(1), tick)).isEqualTo(SKIPPED);
          monotonicNanos.addAndGet(Duration.ofMinutes(1).toNanos());
        };
    assertThat(created.get(0).runOnce("job", tick, job)).isEqualTo(SUCCEEDED);
    assertThat(runJob(created.get(2), tick)).isEqualTo(SKIPPED);
    return created;
  }

  private static Outcome runJob(Baton node, Tick tick) {
    return node.runOnce("job", tick, _ -> {});
  }

  private CompletableFuture<?> failAfter(Duration elapsed, Duration retryAfter) {
    monotonicNanos.addAndGet(elapsed.toNanos());
    return CompletableFuture.failedFuture(
        new StoreUnavailableException("The store is down.", retryAfter, null));
  }

  private CompletableFuture<?> executeQuery(StoreQuery<?> query) {
    long storeNanos = monotonicNanos.get() + storeClockStep.toNanos();
    Duration age = Duration.ofNanos(storeNanos - lastWriteStoreNanos);
    return CompletableFuture.completedFuture(
        switch (query) {
          case StoreQuery.WriteRecord write -> {
            lastWrite = write;
            lastWriteStoreNanos = storeNanos;
            yield true;
          }
          case StoreQuery.ReadRecord _ ->
              Optional.ofNullable(lastWrite)
                  .filter(write -> age.compareTo(write.retention()) < 0)
                  .map(write -> new VersionedRecord(write.version(), write.text(), age));
          default -> List.of();
        });
  }

  private Baton connect() {
    return connect(STORE_TIMEOUT);
  }

  private Baton connect(Duration storeTimeout) {
    EngineRuntime system = EngineRuntime.create();
    Baton node =
        new DefaultBaton(
            (settings, timer) ->
                interceptQueries(StoreLoader.findProvider(url).open(settings, timer)),
            new StoreSettings(url, "test", LEASE, storeTimeout, null),
            new EngineSettings(Duration.ZERO, HOUR, null, null, List.of()),
            new EngineRuntime(monotonicNanos::get, system.timer(), system.callbacks()));
    nodes.add(node);
    return node;
  }

  private LockStore interceptQueries(LockStore store) {
    return (LockStore)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {LockStore.class},
            (_, method, arguments) ->
                method.getName().equals("execute")
                    ? queryHandler.apply((StoreQuery<?>) arguments[0])
                    : method.invoke(store, arguments));
  }
}
