package dev.baton.simulation;

import static dev.baton.simulation.EventLoop.MILLISECOND;
import static dev.baton.simulation.Scenario.HEARTBEAT_NANOS;
import static dev.baton.simulation.Scenario.SEMAPHORE_CAPACITY;
import static dev.baton.simulation.Scenario.STORE_TIMEOUT_NANOS;

import dev.baton.BatonException;
import dev.baton.Lease;
import dev.baton.spi.Mode;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.VersionedRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;

/**
 * Checks the promises on the leases that applications receive. The engine's futures catch
 * exceptions, so it records the first violation, and throws it after the current event.
 */
final class PromiseChecker {
  /** Covers clock drift and scheduling delays. */
  private static final long TOLERANCE_NANOS = 200 * MILLISECOND;

  /** The margin is a tenth of the lease, and clock drift can use up 1% of the lease. */
  private static final long MIN_MARGIN_NANOS = Scenario.LEASE_NANOS * 85 / 1000;

  private static final long STILL_VALID = -1;

  /** The lease on one name. */
  static final class ObservedLease {
    private final SimulatedClient client;
    private final Lease lease;
    private final Mode mode;
    private long invalidSinceNanos = STILL_VALID;
    private int notificationCount;

    private ObservedLease(SimulatedClient client, Lease lease, Mode mode) {
      this.client = client;
      this.lease = lease;
      this.mode = mode;
    }

    boolean isLost() {
      return invalidSinceNanos != STILL_VALID;
    }

    @Override
    public String toString() {
      return "%s's %s lease on %s (token %d)".formatted(client, mode, lease.name(), lease.token());
    }
  }

  /** {@code client} is null if tokens must rise across all clients. */
  private record TokenScope(String name, SimulatedClient client) {}

  private final Scenario scenario;
  private final EventLoop loop;
  private final Simulation simulation;
  private final Map<String, Long> writtenVersions = new HashMap<>();
  private final List<ObservedLease> allLeases = new ArrayList<>();
  private final List<ObservedLease> openLeases = new ArrayList<>();
  private final Map<TokenScope, Long> highestTokens = new HashMap<>();
  private final Map<TokenScope, Long> highestExclusiveTokens = new HashMap<>();
  private Violation firstViolation;

  /** Thrown only at the end, because it can lead to a violation of {@link Promise#ONE_HOLDER}. */
  private Violation marginViolation;

  PromiseChecker(Simulation simulation) {
    this.simulation = simulation;
    this.scenario = simulation.scenario;
    this.loop = simulation.loop;
  }

  /** Starts to observe each part of a new lease. Two valid leases can only overlap from now on. */
  List<ObservedLease> observe(SimulatedClient client, Lease lease, Mode mode) {
    List<ObservedLease> parts = new ArrayList<>();
    for (String name : lease.names()) {
      ObservedLease part = new ObservedLease(client, lease.of(name), mode);
      if (part.lease.isValid()) {
        checkOneHolder(part);
        checkToken(part);
      }
      part.lease.onLost(() -> part.notificationCount++);
      allLeases.add(part);
      openLeases.add(part);
      parts.add(part);
    }
    return parts;
  }

  void beforeClose(ObservedLease observed) {
    updateValidity(observed);
    openLeases.remove(observed);
  }

  List<Lease> getOpenLeases() {
    return openLeases.stream().map(observed -> observed.lease).toList();
  }

  int getLeaseCount() {
    return allLeases.size();
  }

  int getLostLeaseCount() {
    return (int) allLeases.stream().filter(ObservedLease::isLost).count();
  }

  /** {@code failure} is null if the call returned a lease. */
  void checkCallResult(SimulatedClient client, long deadlineNanos, Throwable failure) {
    // Each name of a call for several names has its own storeTimeout.
    long startNanos = Math.max(deadlineNanos, client.getLastAcquiredAtNanos());
    long limitNanos =
        Math.max(startNanos, client.process.getPausedUntilNanos()) + STORE_TIMEOUT_NANOS;
    if (loop.getNowNanos() > limitNanos + TOLERANCE_NANOS) {
      report(Promise.BOUNDED_CALLS, client + "'s call exceeded its wait plus storeTimeout");
    }
    boolean isDocumented =
        switch (failure) {
          case null -> true;
          case BatonException _, CancellationException _ -> true;
          default -> failure instanceof IllegalStateException && !client.isActive();
        };
    if (!isDocumented) {
      report(Promise.BOUNDED_CALLS, client + "'s call failed with " + failure);
    }
  }

  /** Reads the record with the name of an exclusive lease, and then overwrites it. */
  void checkRecord(SimulatedClient client, Lease lease) {
    String name = lease.names().iterator().next();
    long token = lease.of(name).token();
    long expectedVersion = writtenVersions.getOrDefault(name, 0L);
    var _ =
        client
            .driver
            .execute(new StoreQuery.ReadRecord(name))
            .thenAccept(record -> {
              // A recovery that is still running may restore the record later.
              if (record.map(VersionedRecord::version).orElse(0L) < expectedVersion
                  && !client.driver.isRecovering()) {
                report(Promise.RECORDS_SURVIVE, client + " reads " + record + " for " + name);
              }
            });
    var _ =
        client
            .driver
            .execute(new StoreQuery.WriteRecord(name, token, "", Duration.ofDays(1)))
            .thenRun(() -> writtenVersions.merge(name, token, Math::max));
    client.driver.flush();
  }

  void checkRecoveryHasEnded() {
    if (simulation.primary.isRecovering()) {
      report(Promise.QUICK_RECOVERY, simulation.primary + " is still recovering");
    }
  }

  void checkAfterEvent() {
    checkSessionsAreProtected();
    for (ObservedLease observed : openLeases) {
      updateValidity(observed);
      SimulatedProcess process = observed.client.process;
      if (observed.isLost() && observed.notificationCount == 0 && !process.hasCrashed()) {
        long sinceNanos = Math.max(observed.invalidSinceNanos, process.getPausedUntilNanos());
        if (loop.getNowNanos() > sinceNanos + HEARTBEAT_NANOS + TOLERANCE_NANOS) {
          report(Promise.LOSS_NOTIFICATION, observed + " has been invalid for over a heartbeat");
        }
      }
    }
    if (firstViolation != null) {
      throw firstViolation;
    }
  }

  void checkAtEnd() {
    if (marginViolation != null) {
      throw marginViolation;
    }
    for (ObservedLease observed : allLeases) {
      int expectedCount = observed.isLost() ? 1 : 0;
      if (observed.notificationCount != expectedCount && !observed.client.process.hasCrashed()) {
        throw new Violation(
            Promise.LOSS_NOTIFICATION,
            "onLost of %s ran %d times instead of %d"
                .formatted(observed, observed.notificationCount, expectedCount));
      }
    }
  }

  private void updateValidity(ObservedLease observed) {
    boolean valid = observed.lease.isValid();
    if (valid && observed.isLost()) {
      report(Promise.ONE_HOLDER, observed + " became valid again");
    } else if (valid) {
      checkProtected(observed);
    } else if (!observed.isLost()) {
      observed.invalidSinceNanos = loop.getNowNanos();
      if (scenario.mildFaults()) {
        report(Promise.LIVE_HOLDER_KEEPS_LOCK, observed + " was lost");
      }
    }
  }

  /** Returns whether clients have returned to a former primary, and started an epoch there. */
  private boolean isPrimaryAbandoned() {
    for (SimulatedStore server : simulation.servers) {
      if (server.getGeneration() > simulation.primary.getGeneration()) {
        return true;
      }
    }
    return false;
  }

  /**
   * Checks each server that could grant a valid lease. It detects an unsafe state also in a run in
   * which the omitted session holds no lock.
   */
  private void checkSessionsAreProtected() {
    for (SimulatedStore server : simulation.servers) {
      if ((server == simulation.primary && !isPrimaryAbandoned()) || hasAcquiringClient(server)) {
        for (SimulatedClient client : simulation.clients) {
          if (client.isActive()
              && client.driver.mayHoldLocks()
              && !server.protectsSession(client.driver.getSessionId())) {
            report(Promise.ONE_HOLDER, client + " may hold locks, but is not in " + server);
          }
        }
      }
    }
  }

  private boolean hasAcquiringClient(SimulatedStore server) {
    for (SimulatedClient client : simulation.clients) {
      if (client.driver.mayAcquireFrom(server) && client.isActive()) {
        return true;
      }
    }
    return false;
  }

  /** Detects an unsafe state also in a run in which no other client requests the lock. */
  private void checkProtected(ObservedLease observed) {
    SimulatedStore store = simulation.primary;
    if (isPrimaryAbandoned()) {
      return;
    }
    long protectedNanos = store.getProtectedNanos(observed.lease.name(), observed.lease.token());
    if (!store.protectsGrant(observed.lease.name(), observed.lease.token())
        || (protectedNanos <= 0 && !scenario.storeClockSteps())) {
      report(Promise.ONE_HOLDER, observed + " is valid, but another client could get the lock");
    } else if (protectedNanos < MIN_MARGIN_NANOS
        && !scenario.storeClockSteps()
        && marginViolation == null) {
      marginViolation =
          new Violation(
              Promise.SAFETY_MARGIN,
              observed + " is valid " + protectedNanos + " ns before it expires in the store");
    }
  }

  /** Does not use {@link Mode#excludes}, which is part of the code under test. */
  private void checkOneHolder(ObservedLease granted) {
    int permitCount = granted.mode.permits();
    for (ObservedLease other : openLeases) {
      if (other.lease.name().equals(granted.lease.name()) && other.lease.isValid()) {
        permitCount += other.mode.permits();
        if (granted.mode.kind() == Mode.Kind.EXCLUSIVE
            || granted.mode.kind() != other.mode.kind()
            || permitCount > SEMAPHORE_CAPACITY) {
          report(Promise.ONE_HOLDER, granted + " and " + other + " are both valid");
        }
      }
    }
  }

  /** If the store's clock steps and clients fail, a token can be known to no surviving client. */
  private void checkToken(ObservedLease granted) {
    TokenScope scope =
        new TokenScope(
            granted.lease.name(),
            scenario.storeClockSteps() && !scenario.mildFaults() ? granted.client : null);
    boolean exclusive = granted.mode.kind() == Mode.Kind.EXCLUSIVE;
    long token = granted.lease.token();
    long earlierToken =
        (exclusive ? highestTokens : highestExclusiveTokens).getOrDefault(scope, 0L);
    if (token <= earlierToken) {
      report(Promise.RISING_TOKENS, granted + " follows token " + earlierToken);
    }
    highestTokens.merge(scope, token, Math::max);
    if (exclusive) {
      highestExclusiveTokens.put(scope, token);
    }
  }

  private void report(Promise promise, String detail) {
    if (firstViolation == null) {
      firstViolation = new Violation(promise, detail);
    }
  }
}
