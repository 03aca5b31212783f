package dev.baton.testkit.chaos;

import static java.util.Collections.nCopies;

import dev.baton.Baton;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** One client, whose threads contend from its creation until {@link #finish}. */
final class Workload {
  static final String RUNNING = "running";
  static final String FINISHED = "finished";
  static final Duration RECOVERY_TIME = Duration.ofSeconds(30);
  private static final int NAME_THREADS = 3;
  private static final int PERMIT_THREADS = 2;

  private final Baton baton;
  private final EventLog eventLog;
  private final WorkerThread finalWorker;
  private final List<CompletableFuture<Void>> threads = new ArrayList<>();
  private volatile boolean stopping;

  Workload(String url, boolean supportsSemaphores, Duration lease, Path eventLogFile, long seed)
      throws IOException {
    baton = Baton.builder().url(url).lease(lease).storeTimeout(lease).connectInBackground();
    eventLog = new EventLog(eventLogFile);
    SplittableRandom random = new SplittableRandom(seed);
    finalWorker = new WorkerThread(baton, lease, eventLog, random.split());
    List<Consumer<WorkerThread>> steps =
        new ArrayList<>(nCopies(NAME_THREADS, WorkerThread::acquireAnyName));
    steps.addAll(nCopies(supportsSemaphores ? PERMIT_THREADS : 0, WorkerThread::acquirePermits));
    steps.add(WorkerThread::campaign);
    steps.add(WorkerThread::runJobOrBreak);
    for (Consumer<WorkerThread> step : steps) {
      WorkerThread worker = new WorkerThread(baton, lease, eventLog, random.split());
      threads.add(
          ParallelTasks.run(() -> {
            while (!stopping) {
              step.accept(worker);
            }
          }));
    }
  }

  /** Stops the threads, then acquires every name, which an orphaned lock would prevent. */
  void finish() {
    stopping = true;
    ParallelTasks.awaitAll(threads);
    finalWorker.acquireEveryName(RECOVERY_TIME);
  }

  void close() throws IOException {
    stopping = true;
    baton.close();
    eventLog.close();
  }

  /** Runs in a child JVM, until a line or the end of input arrives. */
  public static void main(String[] args) throws IOException {
    Workload workload =
        new Workload(
            args[0],
            Boolean.parseBoolean(args[1]),
            Duration.parse(args[2]),
            Path.of(args[3]),
            Long.parseLong(args[4]));
    System.out.println(RUNNING);
    if (System.in.read() >= 0) {
      workload.finish();
      System.out.println(FINISHED);
    }
    workload.close();
  }
}
