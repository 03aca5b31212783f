package dev.baton.bench.faults;

import dev.baton.bench.clients.TryLockClient;
import dev.baton.bench.clients.TryLockClient.Grant;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Three clients of one library. In each trial, the first holds a lock throughout. */
final class RecoveryClients implements AutoCloseable {
  static final int COUNT = 3;

  /** What the callers saw, and whether the holder lost its lock. */
  record Result(Duration stall, int lostLeaseCount, int errorCount) {}

  private final List<TryLockClient> clients;
  private final List<String> callerNames;
  private List<PacedCaller> callers = List.of();
  private Optional<Grant> heldLock = Optional.empty();

  RecoveryClients(RecoveryDeployment deployment, Function<String, TryLockClient> connector) {
    clients = Concurrently.create(COUNT, _ -> connector.apply(deployment.url()));
    callerNames = deployment.findCallerNames(clients.getFirst(), COUNT);
    // Loads the classes and scripts that a first call needs.
    IntStream.range(0, COUNT)
        .forEach(index ->
            AcquirePoller.acquireWithRetry(clients.get(index), callerNames.get(index))
                .release()
                .run());
  }

  void acquireHeldLock() {
    heldLock = Optional.of(AcquirePoller.acquireWithRetry(clients.getFirst(), FaultScenario.HELD));
  }

  /** Starts a caller on each of the last {@code callerCount} clients. */
  void startCallers(int callerCount) {
    callers =
        IntStream.range(COUNT - callerCount, COUNT)
            .mapToObj(index -> new PacedCaller(clients.get(index), callerNames.get(index)))
            .toList();
  }

  boolean haveCallersSucceededSince(long nanos) {
    return callers.stream().allMatch(caller -> caller.hasSucceededSince(nanos));
  }

  /** Stops the callers, and returns their longest stall. */
  Duration stopCallers() {
    callers.forEach(PacedCaller::requestStop);
    return callers.stream()
        .map(PacedCaller::getLongestStall)
        .max(Comparator.naturalOrder())
        .orElseThrow();
  }

  /** Releases the held lock. It counts as lost if its holder says so or another client gets it. */
  Result finishTrial(Duration stall) throws InterruptedException {
    for (PacedCaller caller : callers) {
      caller.awaitStop();
    }
    Optional<Grant> takeover = AcquirePoller.tryAcquireOnce(clients.getLast(), FaultScenario.HELD);
    takeover.ifPresent(grant -> grant.release().run());
    Grant held = heldLock.orElseThrow();
    boolean isLost = takeover.isPresent() || held.ended().getAsBoolean();
    try {
      held.release().run();
    } catch (RuntimeException _) {
      isLost = true;
    }
    int errorCount = callers.stream().mapToInt(PacedCaller::getErrorCount).sum();
    return new Result(stall, isLost ? 1 : 0, errorCount);
  }

  @Override
  public void close() {
    clients.forEach(TryLockClient::close);
  }
}
