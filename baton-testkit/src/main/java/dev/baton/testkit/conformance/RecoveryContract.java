package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.measureDuration;
import static dev.baton.testkit.Await.waitUntilAsserted;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import dev.baton.Baton;
import dev.baton.JobRun.Outcome;
import dev.baton.Lease;
import dev.baton.Tick;
import dev.baton.testkit.Await;
import dev.baton.testkit.ChildJvm;
import dev.baton.testkit.ResourceStack;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The recovery of a store that can lose data, with default settings. There are three clients: a
 * holder that makes no calls, a caller, and an idle client in a child JVM.
 *
 * <p>The first connect takes a full grace period, so the tests of a class share their clients and
 * run in order. Classes run concurrently. SLF4J must log to {@code java.util.logging}.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Execution(ExecutionMode.CONCURRENT)
@Timeout(value = 2, unit = TimeUnit.MINUTES)
@SuppressWarnings("NullAway.Init") // JUnit calls connectClients() first.
public abstract class RecoveryContract {
  private static final Duration GRACE = Duration.ofSeconds(10);
  private static final Duration DEFAULT_WAIT = Duration.ofSeconds(3);

  /** Enough names to use every shard of a Cluster. */
  private static final int NAME_COUNT = 64;

  private final ResourceStack resources = new ResourceStack();
  private RecoveryFixture store;
  private Baton holder;
  private Baton caller;
  private ChildJvm idleClient;

  /** Starts the servers. They are closed after the last test. */
  protected abstract RecoveryFixture startStore();

  @BeforeAll
  final void connectClients() {
    store = resources.register(startStore());
    idleClient =
        resources.register(ChildJvm.startLightweight(IdleClient.class, List.of(), store.url()));
    TestThread<Baton> holderConnect = TestThread.start(this::connect);
    caller = connect();
    holder = awaitResult(holderConnect);
    idleClient.nextLine(TEST_TIMEOUT);
  }

  @AfterAll
  final void closeResources() {
    resources.close();
  }

  final Stream<Arguments> listEvents() {
    return Stream.concat(
        Stream.of(argumentSet("all data deleted", (Runnable) store::deleteAllData)),
        store.getOtherEvents().entrySet().stream()
            .map(event -> argumentSet(event.getKey(), event.getValue())));
  }

  @ParameterizedTest
  @MethodSource("listEvents")
  @Order(1)
  @Execution(ExecutionMode.SAME_THREAD)
  final void recoveryEndsEarlyAndKeepsLeasesTokensAndJobRecords(Runnable event) {
    String name = UUID.randomUUID().toString();
    Tick tick = Contract.createHourlyTick(Instant.now());
    assertThat(holder.runOnce(name, tick, _ -> {})).isEqualTo(Outcome.SUCCEEDED);
    Lease held = holder.acquire(name, DEFAULT_WAIT);
    CompletableFuture<Lease> waiter = Await.enqueueWaiter(caller, name);
    List<Long> tokensBefore = acquireFreeLocks(DEFAULT_WAIT);

    event.run();

    long startNanos = System.nanoTime();
    List<Long> tokensAfter = acquireFreeLocks(DEFAULT_WAIT);
    assertThat(Duration.ofNanos(System.nanoTime() - startNanos)).isLessThan(GRACE.dividedBy(2));
    for (int index = 0; index < NAME_COUNT; index++) {
      assertThat(tokensAfter.get(index)).isGreaterThan(tokensBefore.get(index));
    }
    // The caller has never read this record, so only the holder can have restored it.
    assertThat(caller.runOnce(name, tick, _ -> {})).isEqualTo(Outcome.SKIPPED);
    assertExclusiveUntilReleased(held, waiter);
  }

  @Test
  @Order(2)
  @Execution(ExecutionMode.SAME_THREAD)
  final void missingMemberCausesTheFullGracePeriodAndIsLogged() {
    Lease held = holder.acquire("held", DEFAULT_WAIT);
    CompletableFuture<Lease> waiter = Await.enqueueWaiter(caller, "held");
    LogRecorder log = resources.register(new LogRecorder());
    idleClient.kill();

    Duration stall =
        measureDuration(() -> {
          store.deleteAllData();
          caller.acquire("free", TEST_TIMEOUT).close();
        });

    acquireFreeLocks(TEST_TIMEOUT); // The shards of a Cluster end their grace periods separately.
    assertThat(stall).isGreaterThanOrEqualTo(GRACE);
    waitUntilAsserted(() ->
        assertThat(log.getMessages())
            .anyMatch(message -> message.contains("\"" + idleClient.pid() + "@")));
    assertExclusiveUntilReleased(held, waiter);
  }

  private void assertExclusiveUntilReleased(Lease held, CompletableFuture<Lease> waiter) {
    assertThat(caller.tryAcquire(held.name())).as("tryAcquire of the held lock").isEmpty();
    assertThat(waiter).isNotDone();
    assertThat(held.release()).as("the lease was valid until its release").isTrue();
    try (Lease next = awaitResult(waiter)) {
      assertThat(next.token()).isGreaterThan(held.token());
    }
  }

  /** Acquires the locks concurrently, and returns their tokens. */
  private List<Long> acquireFreeLocks(Duration wait) {
    List<CompletableFuture<Lease>> requests =
        IntStream.range(0, NAME_COUNT)
            .mapToObj(index -> caller.acquireAsync("free:" + index, wait))
            .toList();
    List<Lease> leases = requests.stream().map(Await::awaitResult).toList();
    leases.stream().map(Lease::closeAsync).toList().forEach(Await::awaitResult);
    return leases.stream().map(Lease::token).toList();
  }

  private Baton connect() {
    return resources.register(
        Baton.builder().url(store.url()).closeTimeout(Duration.ZERO).connect());
  }

  /** Connects to the URL in its argument, prints a line, and waits for the end of its input. */
  static final class IdleClient {
    private IdleClient() {}

    public static void main(String[] args) throws IOException {
      // On a busy machine, the first call of a new JVM can exceed the store timeout.
      try (Baton baton = Baton.builder().url(args[0]).connectInBackground()) {
        Await.pollWithin(TEST_TIMEOUT).ignoreExceptions().untilAsserted(baton::checkStore);
        System.out.println("connected");
        System.in.readAllBytes();
      }
    }
  }
}
