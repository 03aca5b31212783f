package dev.baton.bench;

import dev.baton.bench.clients.LockClient;
import dev.baton.bench.scenarios.Counters;
import dev.baton.bench.scenarios.Scenario;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.PackedHistogram;
import org.jspecify.annotations.Nullable;

/** Runs one workload on new clients of one library. */
final class WorkloadRunner {
  /** Lets every thread start and the queues fill before the measurement. */
  private static final long RAMP_UP_MILLIS = 200;

  /** An unpacked histogram is faster, but takes 37 KB per thread. */
  private static final int PACKED_HISTOGRAM_MIN_THREADS = 1000;

  private enum Phase {
    RAMP_UP,
    MEASURED,
    FINISHED
  }

  private final RunRequest request;
  // Unique per run, so that no entries of an earlier run interfere.
  private final String lockName = UUID.randomUUID().toString().substring(0, 8);
  private final CountDownLatch started;
  private final CountDownLatch released;
  private final CountDownLatch firstOperation = new CountDownLatch(1);
  private volatile Phase phase = Phase.RAMP_UP;

  WorkloadRunner(RunRequest request) {
    this.request = request;
    started = new CountDownLatch(getThreadCount());
    released = new CountDownLatch(getThreadCount());
  }

  private int getThreadCount() {
    return request.workload().clientCount * request.workload().threadsPerClient;
  }

  /** Calls {@code onPhaseChange} when the measurement starts, and again when it ends. */
  RunResult measure(Function<String, LockClient> connector, Runnable onPhaseChange)
      throws InterruptedException, ExecutionException {
    Workload workload = request.workload();
    Scenario scenario = workload.newScenario(lockName);
    List<LockClient> clients = new ArrayList<>();
    List<WorkerThread> workers = new ArrayList<>();
    try (Counters counters = new Counters(request.counterUrl())) {
      for (int i = 0; i < workload.clientCount; i++) {
        LockClient client = connector.apply(request.storeUrl());
        clients.add(client);
        for (int thread = 0; thread < workload.threadsPerClient; thread++) {
          Scenario.ThreadTask task = scenario.createTask(client, thread, workers.size());
          workers.add(new WorkerThread(task, scenario.usesCounters() ? null : counters));
        }
      }
      counters.reset();
      RunResult runResult = runThreads(workers, onPhaseChange);
      scenario.verify(counters);
      if (runResult.countLocks() == 0) {
        throw new IllegalStateException(
            "No lock was acquired in " + request.seconds() + " s; increase --seconds");
      }
      return runResult;
    } finally {
      clients.forEach(LockClient::close);
    }
  }

  private RunResult runThreads(List<WorkerThread> workers, Runnable onPhaseChange)
      throws InterruptedException, ExecutionException {
    ExecutorService threads = request.workload().threads.newExecutor();
    try {
      List<Future<Histogram>> running = workers.stream().map(threads::submit).toList();
      released.await();
      // In a cold JVM, the first operation can take longer than a short run.
      firstOperation.await();
      Thread.sleep(RAMP_UP_MILLIS);
      long jitBefore = getJitMillis();
      onPhaseChange.run();
      long start = System.nanoTime();
      phase = Phase.MEASURED;
      Thread.sleep((long) (request.seconds() * 1000));
      phase = Phase.FINISHED;
      double seconds = (System.nanoTime() - start) / 1e9;
      onPhaseChange.run();
      double jitSeconds = (getJitMillis() - jitBefore) / 1e3;

      Histogram waits = newHistogram();
      for (Future<Histogram> thread : running) {
        waits.add(thread.get());
      }
      return new RunResult(
          workers.stream().map(worker -> worker.measuredOperationCount).toList(),
          seconds,
          waits.getValueAtPercentile(99) / 1e6,
          jitSeconds);
    } finally {
      phase = Phase.FINISHED;
      threads.shutdown();
    }
  }

  private static long getJitMillis() {
    return ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
  }

  private Histogram newHistogram() {
    long maxWaitNanos = TimeUnit.HOURS.toNanos(1);
    return getThreadCount() < PACKED_HISTOGRAM_MIN_THREADS
        ? new Histogram(maxWaitNanos, 2)
        : new PackedHistogram(maxWaitNanos, 2);
  }

  /** Acquires locks until the run ends, and returns the histogram of its wait times. */
  private final class WorkerThread implements Callable<Histogram> {
    private final Scenario.ThreadTask task;
    private final Histogram waits = newHistogram();
    private final @Nullable Counters sharedCounters;
    private long waitEndNanos;
    private long measuredOperationCount;

    /** If {@code sharedCounters} is null, the thread opens its own connection to the counters. */
    WorkerThread(Scenario.ThreadTask task, @Nullable Counters sharedCounters) {
      this.sharedCounters = sharedCounters;
      this.task = task;
    }

    @Override
    public Histogram call() throws Exception {
      // A barrier. Without it, the first threads would use the CPU that starts the others.
      started.countDown();
      started.await();
      released.countDown();
      try (task;
          Counters ownCounters =
              sharedCounters == null ? new Counters(request.counterUrl()) : null) {
        Counters counters = Objects.requireNonNullElse(ownCounters, sharedCounters);
        Runnable onWaitEnd = () -> waitEndNanos = System.nanoTime();
        while (phase != Phase.FINISHED) {
          runOperation(counters, onWaitEnd);
        }
      } finally {
        firstOperation.countDown();
      }
      return waits;
    }

    private void runOperation(Counters counters, Runnable onWaitEnd) throws Exception {
      long requestedAtNanos = System.nanoTime();
      task.runOperation(counters, onWaitEnd);
      Phase currentPhase = phase;
      if (currentPhase == Phase.MEASURED) {
        measuredOperationCount++;
      }
      // A wait that ends after the measurement is recorded too, to expose a starved thread.
      if (currentPhase != Phase.RAMP_UP) {
        waits.recordValue(waitEndNanos - requestedAtNanos);
      } else {
        firstOperation.countDown();
      }
    }
  }
}
