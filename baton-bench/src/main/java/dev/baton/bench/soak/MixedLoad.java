package dev.baton.bench.soak;

import dev.baton.Baton;
import dev.baton.Lease;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;

/** Runs {@link SoakOperations} at a bounded rate, on long-lived and short-lived clients. */
public final class MixedLoad implements AutoCloseable {
  private static final int LONG_LIVED_CLIENTS = 3;
  private static final int THREADS_PER_CLIENT = 3;
  private static final int CALLS_PER_SHORT_LIVED_CLIENT = 50;

  /** All threads run the same operation at each multiple of this, so they contend at a low rate. */
  private static final long CALL_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

  private final List<BiConsumer<Baton, SplittableRandom>> operations = new ArrayList<>();
  private final List<Baton> clients = new ArrayList<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<CompletableFuture<Void>> running = new ArrayList<>();
  private final LongAdder callCount = new LongAdder();
  private final Lease heldLease;
  private final long startNanos = System.nanoTime();
  private volatile boolean stopped;

  /** Returns once the load runs. */
  public MixedLoad(String url, boolean withSemaphores) {
    SoakOperations soakOperations = new SoakOperations();
    operations.add((baton, random) -> soakOperations.acquireNewName(baton));
    operations.add(soakOperations::acquireHotName);
    operations.add((baton, random) -> soakOperations.timeOut(baton));
    operations.add((baton, random) -> soakOperations.cancel(baton));
    operations.add(soakOperations::readOrWrite);
    operations.add(soakOperations::acquireSeveralNames);
    operations.add((baton, random) -> soakOperations.lead(baton));
    operations.add(soakOperations::runJob);
    if (withSemaphores) {
      operations.add((baton, random) -> soakOperations.acquirePermit(baton));
    }
    while (clients.size() < LONG_LIVED_CLIENTS) {
      clients.add(Baton.connect(url));
    }
    heldLease = clients.get(0).acquire(SoakOperations.HELD_NAME, Duration.ZERO);
    for (int threadIndex = 0;
        threadIndex < LONG_LIVED_CLIENTS * THREADS_PER_CLIENT;
        threadIndex++) {
      Baton client = clients.get(threadIndex % LONG_LIVED_CLIENTS);
      SplittableRandom random = new SplittableRandom(threadIndex);
      repeat(() -> call(client, random));
    }
    SplittableRandom random = new SplittableRandom(-1);
    repeat(() -> runShortLivedClient(url, random));
  }

  public long getCallCount() {
    return callCount.sum();
  }

  /** Lets the load run, but throws as soon as a call has failed. */
  public void runFor(Duration time) throws InterruptedException, ExecutionException {
    try {
      CompletableFuture.anyOf(running.toArray(CompletableFuture<?>[]::new))
          .get(time.toNanos(), TimeUnit.NANOSECONDS);
    } catch (TimeoutException noFailure) {
      heldLease.ensureValid();
    }
  }

  private void repeat(Runnable action) {
    running.add(
        CompletableFuture.runAsync(
            () -> {
              while (!stopped) {
                action.run();
              }
            },
            threads));
  }

  private void runShortLivedClient(String url, SplittableRandom random) {
    try (Baton client = Baton.connect(url)) {
      for (int i = 0; i < CALLS_PER_SHORT_LIVED_CLIENT; i++) {
        call(client, random);
      }
    }
  }

  private void call(Baton baton, SplittableRandom random) {
    long elapsedNanos = System.nanoTime() - startNanos;
    long intervalIndex = elapsedNanos / CALL_INTERVAL_NANOS + 1;
    LockSupport.parkNanos(intervalIndex * CALL_INTERVAL_NANOS - elapsedNanos);
    operations.get((int) (intervalIndex % operations.size())).accept(baton, random);
    callCount.increment();
  }

  @Override
  public void close() {
    stopped = true;
    try {
      running.forEach(CompletableFuture::join);
    } finally {
      threads.shutdown();
      heldLease.release();
      clients.forEach(Baton::close);
    }
  }
}
