package dev.baton.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.bench.clients.LockClient;
import dev.baton.testkit.RedisServer;
import java.io.IOException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class WorkloadRunnerTest {
  private interface Locking {
    void withLock(Runnable work) throws Exception;
  }

  private static RunResult run(Workload workload, Locking locking) throws Exception {
    try (RedisServer counter = RedisServer.start()) {
      return new WorkloadRunner(new RunRequest(workload, "unused", counter.url(), 1))
          .measure(
              url ->
                  new LockClient() {
                    @Override
                    public void withLock(String name, Runnable work) throws Exception {
                      locking.withLock(work);
                    }

                    @Override
                    public void close() {}
                  },
              () -> {});
    }
  }

  @Test
  void correctLockPassesAndEveryThreadIsCounted() throws Exception {
    Lock lock = new ReentrantLock(true);
    RunResult runResult = run(Workload.RELAY, work -> LockClient.runLocked(lock, work));
    assertThat(runResult.operationCountByThread()).hasSize(8);
    assertThat(runResult.countLocks()).isPositive();
    assertThat(runResult.p99WaitMillis()).isPositive();
  }

  @Test
  void lockWithoutExclusionFailsTheRun() {
    assertThatThrownBy(() -> run(Workload.HOT, Runnable::run))
        .hasMessageContaining("The counter lost updates");
  }

  @Test
  void lockWithoutExclusionFailsScalabilityWorkloads() {
    assertThatThrownBy(() -> run(Workload.SKEWED, Runnable::run))
        .hasMessageContaining("The counter lost updates");
    assertThatThrownBy(() -> run(Workload.WORK_5MS, Runnable::run))
        .hasRootCauseMessage("Two threads held the lock at once");
  }

  @Test
  void failureInOneThreadFailsTheRun() {
    assertThatThrownBy(() ->
            run(
                Workload.SOLO,
                work -> {
                  throw new IOException("store unavailable");
                }))
        .hasRootCauseMessage("store unavailable");
  }
}
