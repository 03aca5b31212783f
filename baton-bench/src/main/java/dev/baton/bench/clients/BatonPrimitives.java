package dev.baton.bench.clients;

import static dev.baton.bench.clients.BatonClient.WAIT;

import dev.baton.Baton;
import dev.baton.Election;
import dev.baton.JobRun.Outcome;
import dev.baton.Lease;
import dev.baton.Locker;
import dev.baton.Tick;
import java.time.Instant;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** Baton's primitives, each with a synchronous release. */
record BatonPrimitives(Baton baton) implements Primitives {
  @Override
  public LockAdapter readLock(String name) {
    return adapt(baton.on(name).read());
  }

  @Override
  public LockAdapter writeLock(String name) {
    return adapt(baton.on(name));
  }

  @Override
  public LockAdapter permit(String name, int capacity) {
    return adapt(baton.on(name).permits(1, capacity));
  }

  @Override
  public LockAdapter multiLock(String firstName, String secondName) {
    return adapt(baton.on(firstName, secondName));
  }

  @Override
  public LockAdapter leadership(String name) {
    return work -> {
      FutureTask<Boolean> leaderTask = new FutureTask<>(work, true);
      try (Election election = baton.elect(name, lease -> leaderTask.run(), () -> {})) {
        leaderTask.get(WAIT.toSeconds(), TimeUnit.SECONDS);
      }
    };
  }

  @Override
  public LockAdapter tick(String name, Instant scheduled) {
    // The period bounds the wait for a slow store, so it is that of a real job.
    Tick tick = Tick.at(scheduled, scheduled.plus(WAIT));
    return work -> {
      Outcome outcome = baton.runOnce(name, tick, lease -> work.run());
      if (outcome != Outcome.SUCCEEDED && outcome != Outcome.SKIPPED) {
        throw new IllegalStateException(
            "runOnce must return SUCCEEDED or SKIPPED, but returned " + outcome);
      }
    };
  }

  private static LockAdapter adapt(Locker locker) {
    return work -> {
      try (Lease lease = locker.acquire(WAIT)) {
        work.run();
      }
    };
  }
}
