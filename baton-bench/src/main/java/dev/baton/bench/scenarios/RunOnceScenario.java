package dev.baton.bench.scenarios;

import dev.baton.bench.clients.LockClient;
import dev.baton.bench.clients.Primitives;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One job per thread index, which one thread of every client calls once per tick. The next tick
 * starts when all of those calls have returned, so each tick must run exactly once.
 */
public final class RunOnceScenario implements Scenario {
  private final String prefix;
  private final Instant start = Instant.now();
  private final Map<Integer, SharedJob> jobs = new HashMap<>();

  public RunOnceScenario(String prefix) {
    this.prefix = prefix;
  }

  @Override
  public ThreadTask createTask(LockClient client, int threadIndex, int globalThreadIndex) {
    SharedJob job =
        jobs.computeIfAbsent(
            threadIndex,
            _ -> new SharedJob(prefix + ":" + threadIndex, new Phaser(), new AtomicLong()));
    job.callers().register();
    return new Caller(client.primitives(), job);
  }

  private record SharedJob(String name, Phaser callers, AtomicLong lastRun) {}

  private final class Caller implements ThreadTask {
    private final Primitives primitives;
    private final SharedJob job;
    private long tick;

    Caller(Primitives primitives, SharedJob job) {
      this.primitives = primitives;
      this.job = job;
    }

    @Override
    public void runOperation(Counters counters, Runnable onWaitEnd) throws Exception {
      tick++;
      primitives.tick(job.name(), start.plusMillis(tick)).run(() -> runJob(counters));
      onWaitEnd.run();
      job.callers().arriveAndAwaitAdvance();
      if (job.lastRun().get() < tick) {
        throw new IllegalStateException("No client ran tick " + tick + " of a job");
      }
    }

    private void runJob(Counters counters) {
      if (job.lastRun().getAndSet(tick) >= tick) {
        throw new IllegalStateException("Tick " + tick + " of a job ran twice");
      }
      counters.read(0);
    }

    @Override
    public void close() {
      job.callers().arriveAndDeregister();
    }
  }
}
