package dev.baton.bench.stalls;

import dev.baton.bench.EnumNames;

/** A load that could make a script call long. Each has one or more measured steps. */
public enum LatencyScenario {
  HOLD,
  FLUSH,
  SNAPSHOT,
  DEATH,
  WAIT,
  LONG_NAMES,
  CLIENTS,
  READERS,
  PERMITS;

  private static final int MAX_PERMIT_HOLDERS = 2000;

  /** Throws if a lock is lost, or Redis does not contain the expected entries. */
  public void run(LatencyFixture fixture, int lockCount, int sharedHolderCount, int clientCount) {
    ManyLocksScenarios manyLocks = new ManyLocksScenarios(fixture, "stall:", lockCount);
    try (SingleLockScenarios singleLock = new SingleLockScenarios(fixture)) {
      switch (this) {
        case HOLD -> manyLocks.acquireListAndRelease();
        case FLUSH -> manyLocks.reclaimAfterFlush();
        case SNAPSHOT -> manyLocks.reclaimAfterSnapshot();
        case DEATH -> manyLocks.sweepAfterKill();
        case WAIT -> manyLocks.waitForAll();
        case LONG_NAMES ->
            new ManyLocksScenarios(fixture, "n".repeat(1000), lockCount)
                .acquireListReclaimAndRelease();
        case CLIENTS -> singleLock.measureQueue(clientCount);
        case READERS ->
            singleLock.measureSharing(sharedHolderCount, "readers", locker -> locker.read());
        case PERMITS -> {
          int holders = Math.min(sharedHolderCount, MAX_PERMIT_HOLDERS);
          singleLock.measureSharing(holders, "permits", locker -> locker.permits(1, holders));
        }
      }
    }
  }

  @Override
  public String toString() {
    return EnumNames.of(this);
  }
}
