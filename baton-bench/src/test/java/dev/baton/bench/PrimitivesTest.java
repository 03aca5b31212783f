package dev.baton.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.bench.clients.LockAdapter;
import dev.baton.bench.clients.LockClient;
import dev.baton.bench.clients.Primitives;
import dev.baton.testkit.RedisServer;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each workload of the primitives passes on a correct library, and fails on an incorrect one. */
@Timeout(60)
@Tag("slow")
class PrimitivesTest {
  private static final RedisServer COUNTERS = RedisServer.start();

  @AfterAll
  static void stopServer() {
    COUNTERS.close();
  }

  static List<Workload> workloads() {
    return RedisSuites.primitives().workloads();
  }

  private static RunResult run(Workload workload, Function<String, LockClient> library)
      throws Exception {
    return new WorkloadRunner(new RunRequest(workload, "memory:primitives", COUNTERS.url(), 0.5))
        .measure(library, () -> {});
  }

  private static void assertFails(Workload workload, Fake library, String expectedMessage) {
    assertThatThrownBy(() -> run(workload, url -> library)).hasMessageContaining(expectedMessage);
  }

  @ParameterizedTest
  @MethodSource("workloads")
  void batonPasses(Workload workload) throws Exception {
    assertThat(run(workload, Library.BATON::connect).countLocks()).isPositive();
  }

  @ParameterizedTest
  @CsvSource({"TRANSFER, lost updates", "LEADER, lost updates", "RUN_ONCE, ran twice"})
  void libraryWithoutExclusionFails(Workload workload, String expectedMessage) {
    assertFails(workload, new Fake(Runnable::run, Runnable::run), expectedMessage);
  }

  @Test
  void readerConcurrentWithWriterFails() {
    Lock writers = new ReentrantLock();
    Fake library = new Fake(Runnable::run, work -> LockClient.runLocked(writers, work));
    assertFails(
        Workload.READ_50, library, "A writer held the lock concurrently with another holder");
  }

  @Test
  void onePermitTooManyFails() {
    Semaphore five = new Semaphore(5);
    LockAdapter permit =
        work -> {
          five.acquire();
          try {
            work.run();
          } finally {
            five.release();
          }
        };
    assertFails(Workload.SEMAPHORE, new Fake(permit, permit), "More than 4 threads");
  }

  @Test
  void tickSkippedByEveryClientFails() {
    assertFails(Workload.RUN_ONCE, new Fake(work -> {}, work -> {}), "No client ran tick 1");
  }

  private record Fake(LockAdapter shared, LockAdapter exclusive) implements LockClient, Primitives {
    @Override
    public void withLock(String name, Runnable work) throws Exception {
      exclusive.run(work);
    }

    @Override
    public Primitives primitives() {
      return this;
    }

    @Override
    public LockAdapter readLock(String name) {
      return shared;
    }

    @Override
    public LockAdapter writeLock(String name) {
      return exclusive;
    }

    @Override
    public LockAdapter permit(String name, int capacity) {
      return shared;
    }

    @Override
    public LockAdapter multiLock(String firstName, String secondName) {
      return exclusive;
    }

    @Override
    public LockAdapter leadership(String name) {
      return exclusive;
    }

    @Override
    public LockAdapter tick(String name, Instant scheduled) {
      return exclusive;
    }

    @Override
    public void close() {}
  }
}
