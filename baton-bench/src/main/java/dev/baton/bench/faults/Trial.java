package dev.baton.bench.faults;

import dev.baton.bench.clients.TryLockClient;
import dev.baton.bench.clients.TryLockClient.Grant;
import dev.baton.bench.faults.Outcome.Holders;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

/**
 * Runs one fault against one library. A holder acquires a lock and never releases it. After the
 * fault, a competitor tries that lock and an unused one until it has both, or the observation time
 * elapses.
 */
record Trial(Fault fault, LibraryUnderTest library) {
  /** When the competitor acquired the held lock, and whether the holder had been notified. */
  private record Takeover(long atNanos, boolean holdHadEnded) {}

  /** Reports before it closes the clients, which may be slow or fail after a fault. */
  void run(Duration observationTime, Consumer<Outcome> report)
      throws InterruptedException, ExecutionException {
    try (FaultScenario scenario = fault.createScenario();
        TryLockClient holder = scenario.connectHolder(library);
        TryLockClient competitor = library.connect(scenario.url())) {
      String unusedName = scenario.findUnusedName(competitor);
      AcquirePoller.acquireWithRetry(holder, unusedName).release().run();
      AcquirePoller.acquireWithRetry(competitor, unusedName).release().run();

      scenario.beforeGrant();
      long requestedAtNanos = System.nanoTime();
      Optional<Grant> grant = acquireHeldLock(holder);
      grant.ifPresent(held -> holder.addLossListeners(FaultScenario.HELD));
      scenario.injectFault();
      long faultInjectedAtNanos = System.nanoTime();

      long deadlineNanos = faultInjectedAtNanos + observationTime.toNanos();
      try (var unusedNamePoller = new AcquirePoller<>(competitor, unusedName, System::nanoTime);
          var heldNamePoller =
              new AcquirePoller<>(
                  competitor,
                  FaultScenario.HELD,
                  () -> new Takeover(System.nanoTime(), hasEnded(grant)))) {
        Optional<Takeover> takeover = heldNamePoller.awaitSample(deadlineNanos);
        Optional<Long> resumedAt =
            fault.affectsHolder()
                ? takeover.map(Takeover::atNanos)
                : unusedNamePoller.awaitSample(deadlineNanos);
        report.accept(
            new Outcome(
                classify(grant, takeover, requestedAtNanos),
                resumedAt.map(atNanos -> Duration.ofNanos(atNanos - faultInjectedAtNanos))));
      }
    }
  }

  /** A library may refuse a lock that it cannot replicate. Any other refusal fails the trial. */
  private Optional<Grant> acquireHeldLock(TryLockClient holder) {
    return fault.stopsReplication()
        ? AcquirePoller.tryAcquireOnce(holder, FaultScenario.HELD)
        : Optional.of(AcquirePoller.acquireWithRetry(holder, FaultScenario.HELD));
  }

  private static boolean hasEnded(Optional<Grant> grant) {
    return grant.map(held -> held.ended().getAsBoolean()).orElse(true);
  }

  private Holders classify(
      Optional<Grant> grant, Optional<Takeover> takeover, long requestedAtNanos) {
    if (grant.isEmpty()) {
      return Holders.REFUSED;
    }
    if (takeover.isEmpty()) {
      return hasEnded(grant) ? Holders.NOTIFIED_WITHOUT_TAKEOVER : Holders.KEPT;
    }
    if (takeover.get().holdHadEnded()) {
      return fault == Fault.HOLDER_KILLED ? Holders.DEAD : Holders.NOTIFIED;
    }
    // The age counts from before the request, so that an expiry is never attributed to the fault.
    boolean expired =
        library.expiresWithin(Duration.ofNanos(takeover.get().atNanos() - requestedAtNanos));
    return expired && !fault.affectsHolder() ? Holders.EXPIRED : Holders.TWO;
  }
}
