package dev.baton.bench.stalls;

import static dev.baton.bench.Table.formatNumber;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockState;
import dev.baton.bench.RedisServers;
import dev.baton.bench.clients.HeldLocks;
import dev.baton.testkit.ChildJvm;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** The scenarios in which one client has {@code count} locks. */
record ManyLocksScenarios(LatencyFixture fixture, String prefix, int count) {
  private static final String HASH = "baton:locks";
  private static final int MAX_FIELDS_AFTER_SWEEP = 100;

  void acquireListAndRelease() {
    release(acquireAndList());
  }

  void acquireListReclaimAndRelease() {
    HeldLocks held = acquireAndList();
    flush(held);
    release(held);
  }

  void reclaimAfterFlush() {
    HeldLocks held = acquireAll();
    flush(held);
    held.release();
  }

  void reclaimAfterSnapshot() {
    HeldLocks held = acquireAll();
    fixture.server().call("SAVE");
    reclaim(held, "Restart from a snapshot, and reclaim ", fixture.server()::restart);
    held.release();
  }

  void sweepAfterKill() {
    try (ChildJvm holder =
        ChildJvm.start(
            LockHolderProcess.class,
            List.of(),
            fixture.server().url(),
            prefix,
            Integer.toString(count))) {
      holder.nextLine(LatencyFixture.TIMEOUT);
      checkAllListed();
      fixture.measure(
          "Kill the holder, take over, and sweep " + formatLockCount(),
          () -> {
            holder.kill();
            fixture.baton().acquire(prefix + 0, LatencyFixture.TIMEOUT).close();
            LatencyFixture.waitUntil("the end of the sweep", this::isSwept);
          });
    }
  }

  void waitForAll() {
    HeldLocks held = acquireAll();
    try (Baton waiter = fixture.newClient()) {
      List<CompletableFuture<Lease>> requests =
          fixture.measureAndGet("Queue for " + formatLockCount(), () -> requestAll(waiter));
      LatencyFixture.checkCount(
          count, fixture.baton().list("").stream().mapToLong(LockState::waiters).sum(), "waiters");
      fixture
          .measureAndGet(
              "Hand over " + formatLockCount(),
              () -> {
                held.release();
                return new HeldLocks(requests);
              })
          .release();
    }
  }

  private List<CompletableFuture<Lease>> requestAll(Baton waiter) {
    List<CompletableFuture<Lease>> requests =
        IntStream.range(0, count)
            .mapToObj(i -> waiter.acquireAsync(prefix + i, LatencyFixture.TIMEOUT))
            .toList();
    LatencyFixture.awaitPendingRequests(waiter);
    return requests;
  }

  private HeldLocks acquireAll() {
    return HeldLocks.acquireAll(fixture.baton(), prefix, count);
  }

  private HeldLocks acquireAndList() {
    HeldLocks held = fixture.measureAndGet("Acquire " + formatLockCount(), this::acquireAll);
    fixture.measure("List " + formatLockCount(), this::checkAllListed);
    return held;
  }

  private void release(HeldLocks held) {
    fixture.measure("Release " + formatLockCount() + " at once", held::release);
  }

  private void flush(HeldLocks held) {
    reclaim(held, "Flush, and reclaim ", () -> fixture.server().call("FLUSHALL"));
  }

  private void reclaim(HeldLocks held, String step, Runnable loseData) {
    fixture.measure(
        step + formatLockCount(),
        () -> {
          loseData.run();
          LatencyFixture.awaitPendingRequests(fixture.baton());
        });
    held.ensureValid();
    checkAllListed();
  }

  private void checkAllListed() {
    LatencyFixture.checkCount(count, fixture.baton().list("").size(), "locks");
  }

  /** Reads the hash, because {@code list} omits a dead client's locks before they are swept. */
  private boolean isSwept() {
    return (Long) fixture.server().call("HLEN", HASH) < MAX_FIELDS_AFTER_SWEEP
        && RedisServers.callForStrings(fixture.server(), "HKEYS", HASH)
            .noneMatch(field -> field.startsWith("lock:"));
  }

  private String formatLockCount() {
    return formatNumber(count, 0) + " locks";
  }
}
