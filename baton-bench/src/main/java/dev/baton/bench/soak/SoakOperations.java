package dev.baton.bench.soak;

import static dev.baton.bench.scenarios.ExclusionChecker.ALL_PERMITS;

import dev.baton.Baton;
import dev.baton.Election;
import dev.baton.JobRun;
import dev.baton.Lease;
import dev.baton.LockTimeoutException;
import dev.baton.Tick;
import dev.baton.bench.scenarios.ExclusionChecker;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * Each way to use a lock, on names that all clients share. A call throws if exclusion is violated.
 */
final class SoakOperations {
  private static final Duration WAIT = Duration.ofSeconds(30);
  private static final Duration WORK_DURATION = Duration.ofMillis(1);
  private static final Tick JOB_TICK = Tick.fixedRate(Duration.ofMillis(200));
  private static final int PERMITS = 2;
  private static final int ACCOUNTS = 8;
  private static final int JOBS = 4;

  /** Held from start to end, so that every call for it times out or is cancelled. */
  static final String HELD_NAME = "taken";

  private final AtomicLong nameCounter = new AtomicLong();
  private final ExclusionChecker hot =
      new ExclusionChecker(1, "Two threads held the hot name at once");
  private final ExclusionChecker document =
      new ExclusionChecker(ALL_PERMITS, "A writer held the lock concurrently with another holder");
  private final ExclusionChecker semaphore =
      new ExclusionChecker(PERMITS, "More than " + PERMITS + " permits were held at once");
  private final ExclusionChecker leadership =
      new ExclusionChecker(1, "Two clients were leaders at once");
  private final List<ExclusionChecker> accounts =
      createCheckers(ACCOUNTS, "Two threads held one name of a multi-name lock at once");
  private final List<ExclusionChecker> jobs = createCheckers(JOBS, "A job ran twice at once");

  private static List<ExclusionChecker> createCheckers(int count, String violationMessage) {
    return Stream.generate(() -> new ExclusionChecker(1, violationMessage)).limit(count).toList();
  }

  private static void simulateWork() {
    LockSupport.parkNanos(WORK_DURATION.toNanos());
  }

  void acquireNewName(Baton baton) {
    baton.acquire("new:" + nameCounter.incrementAndGet(), WAIT).close();
  }

  void acquireHotName(Baton baton, SplittableRandom random) {
    Runnable criticalSection = () -> hot.runChecked(1, SoakOperations::simulateWork);
    switch (random.nextInt(5)) {
      case 0 -> runLocked(baton.acquire("hot", WAIT), criticalSection);
      case 1 -> baton.tryAcquire("hot").ifPresent(lease -> runLocked(lease, criticalSection));
      case 2 ->
          baton.withLock(
              "hot",
              WAIT,
              lease -> {
                criticalSection.run();
                return lease.token();
              });
      case 3 ->
          baton
              .withLockAsync(
                  "hot", WAIT, lease -> CompletableFuture.runAsync(criticalSection, Runnable::run))
              .join();
      default -> {
        Lock view = baton.lock("hot");
        view.lock();
        try {
          criticalSection.run();
        } finally {
          view.unlock();
        }
      }
    }
  }

  void timeOut(Baton baton) {
    try {
      baton.acquire(HELD_NAME, WORK_DURATION).close();
    } catch (LockTimeoutException expected) {
      return;
    }
    throw newSecondHolderException();
  }

  /** A cancellation on a free name races with the grant, which must not be orphaned. */
  void cancel(Baton baton) {
    CompletableFuture<Lease> queued = baton.acquireAsync(HELD_NAME, WAIT);
    CompletableFuture<Lease> racing =
        baton.acquireAsync("new:" + nameCounter.incrementAndGet(), WAIT);
    if (!racing.cancel(false)) {
      racing.join().close();
    }
    simulateWork();
    if (!queued.cancel(false)) {
      queued.join().close();
      throw newSecondHolderException();
    }
  }

  void readOrWrite(Baton baton, SplittableRandom random) {
    if (random.nextInt(4) == 0) {
      runLocked(
          baton.acquire("document", WAIT),
          () -> document.runChecked(ALL_PERMITS, SoakOperations::simulateWork));
    } else {
      runLocked(
          baton.on("document").read().acquire(WAIT),
          () -> document.runChecked(1, SoakOperations::simulateWork));
    }
  }

  void acquirePermit(Baton baton) {
    runLocked(
        baton.on("semaphore").permits(1, PERMITS).acquire(WAIT),
        () -> semaphore.runChecked(1, SoakOperations::simulateWork));
  }

  void acquireSeveralNames(Baton baton, SplittableRandom random) {
    int from = random.nextInt(ACCOUNTS);
    int to = (from + random.nextInt(1, ACCOUNTS)) % ACCOUNTS;
    runLocked(
        baton.on("account:" + from, "account:" + to).acquire(WAIT),
        () ->
            accounts
                .get(from)
                .runChecked(1, () -> accounts.get(to).runChecked(1, SoakOperations::simulateWork)));
  }

  void lead(Baton baton) {
    CompletableFuture<Lease> elected = new CompletableFuture<>();
    try (Election election = baton.elect("leader", elected::complete, () -> {})) {
      Lease term = elected.orTimeout(WAIT.toSeconds(), TimeUnit.SECONDS).join();
      leadership.runChecked(1, SoakOperations::simulateWork);
      term.ensureValid();
    }
  }

  void runJob(Baton baton, SplittableRandom random) {
    int job = random.nextInt(JOBS);
    JobRun.Outcome outcome =
        baton.runOnce(
            "soak:" + job,
            JOB_TICK,
            lease -> jobs.get(job).runChecked(1, SoakOperations::simulateWork));
    if (outcome != JobRun.Outcome.SUCCEEDED && outcome != JobRun.Outcome.SKIPPED) {
      throw new IllegalStateException(
          "runOnce must return SUCCEEDED or SKIPPED, but returned " + outcome);
    }
  }

  private static void runLocked(Lease lease, Runnable work) {
    try (lease) {
      work.run();
    }
  }

  private static IllegalStateException newSecondHolderException() {
    return new IllegalStateException("A name that is held throughout was granted again");
  }
}
