package dev.baton.testkit.chaos;

import dev.baton.Lease;
import dev.baton.LockInterruptedException;
import dev.baton.LockLostException;
import dev.baton.LockTimeoutException;
import dev.baton.StoreUnavailableException;
import dev.baton.spi.Mode;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Runs a client's calls, polls its leases, and writes the results to the event log. */
record OperationRecorder(EventLog eventLog) {
  static final long POLL_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

  /** Returns whether {@code call} succeeded. Only an undocumented exception is recorded. */
  boolean attempt(Runnable call) {
    try {
      call.run();
      return true;
    } catch (RuntimeException e) {
      Throwable failure =
          e instanceof CompletionException && e.getCause() != null ? e.getCause() : e;
      if (failure instanceof StoreUnavailableException) {
        LockSupport.parkNanos(POLL_INTERVAL_NANOS);
      } else if (!(failure instanceof LockTimeoutException
          || failure instanceof LockLostException
          || failure instanceof LockInterruptedException
          || failure instanceof CancellationException)) {
        eventLog.recordError(failure);
      }
      return false;
    }
  }

  /** Holds for the given time or until an interrupt, and returns whether the lease lasted. */
  boolean hold(Lease held, OperationType operation, Mode mode, long holdNanos) {
    long startNanos = System.nanoTime();
    eventLog.recordOperation(operation);
    for (long nowNanos = startNanos; held.isValid(); nowNanos = System.nanoTime()) {
      for (String name : held.names()) {
        eventLog.recordValidInterval(name, mode, held.of(name).token(), startNanos, nowNanos);
      }
      long remainingNanos = holdNanos - (nowNanos - startNanos);
      if (remainingNanos <= 0 || Thread.currentThread().isInterrupted()) {
        return true;
      }
      LockSupport.parkNanos(Math.min(remainingNanos, POLL_INTERVAL_NANOS));
    }
    eventLog.recordLoss();
    return false;
  }
}
