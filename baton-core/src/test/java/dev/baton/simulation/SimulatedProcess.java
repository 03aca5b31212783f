package dev.baton.simulation;

import static dev.baton.simulation.EventLoop.MILLISECOND;
import static dev.baton.simulation.EventLoop.SECOND;

import dev.baton.internal.engine.dispatch.CallbackExecutor;
import java.util.List;
import java.util.concurrent.Future;

/**
 * The clock and threads of one client process. Each task starts after a random scheduling delay, so
 * tasks interleave as they do on several threads. The clock keeps running during a pause.
 */
final class SimulatedProcess implements CallbackExecutor {
  private static final long MAX_SCHEDULING_DELAY_NANOS = MILLISECOND / 2;

  final String name;
  final SimulatedClock clock;
  private final EventLoop loop;
  private final SimulationRandom random;
  private final long wallClockOffsetNanos;
  private long pausedUntilNanos;
  private boolean crashed;

  SimulatedProcess(String name, EventLoop loop, SimulationRandom random, long maxClockSkewNanos) {
    this.name = name;
    this.loop = loop;
    this.random = random;
    this.wallClockOffsetNanos = 3600 * SECOND + random.nextLong(0, maxClockSkewNanos);
    // The second origin makes nanoTime() overflow during the run.
    long originNanos = random.pick(List.of(0L, Long.MAX_VALUE - 20 * SECOND, -1000 * SECOND));
    this.clock = new SimulatedClock(loop, random, originNanos);
  }

  @Override
  public void execute(Runnable task) {
    schedule(0, task);
  }

  @Override
  public boolean isCallbackThread() {
    return false;
  }

  /** Runs {@code task} after {@code delayNanos} on this process's clock. */
  void schedule(long delayNanos, Runnable task) {
    runAt(loop.getNowNanos() + clock.toSimulatedNanos(Math.max(0, delayNanos)), task);
  }

  /** Blocks the current task until {@code future} is done or the timeout has passed. */
  void await(Future<?> future, long timeoutNanos) {
    loop.runUntil(future::isDone, clock.toSimulatedNanos(timeoutNanos));
    while (loop.getNowNanos() < pausedUntilNanos) {
      loop.runUntil(() -> false, pausedUntilNanos - loop.getNowNanos());
    }
  }

  long getWallClockMillis() {
    return (loop.getNowNanos() + wallClockOffsetNanos) / MILLISECOND;
  }

  void pauseUntil(long resumeAtNanos) {
    pausedUntilNanos = Math.max(pausedUntilNanos, resumeAtNanos);
  }

  void crash() {
    crashed = true;
  }

  boolean hasCrashed() {
    return crashed;
  }

  /** Returns when the latest pause ends or ended. */
  long getPausedUntilNanos() {
    return pausedUntilNanos;
  }

  private void runAt(long dueAtNanos, Runnable task) {
    loop.scheduleAt(
        dueAtNanos + random.nextLong(0, MAX_SCHEDULING_DELAY_NANOS),
        () -> {
          if (crashed) {
            return;
          }
          if (loop.getNowNanos() < pausedUntilNanos) {
            runAt(pausedUntilNanos, task);
          } else {
            task.run();
          }
        });
  }
}
