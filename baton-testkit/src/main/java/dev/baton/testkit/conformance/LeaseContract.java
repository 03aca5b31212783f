package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Renewal and release of a lease. */
interface LeaseContract extends Contract {
  @Test
  default void holderKeepsItsLockThroughSeveralLeases() {
    context().useShortLease();
    Lease lease = acquireLock(context().connect());
    AtomicInteger losses = countLosses(lease);
    Baton other = context().connect();
    assertHoldsFor(
        SHORT_LEASE.multipliedBy(3),
        () -> {
          assertHeld(other);
          lease.ensureValid();
        });
    assertThat(lease.release()).isTrue();
    assertThat(losses).hasValue(0);
  }

  @Test
  default void lockIsFreeWhenCloseReturns() {
    Baton first = context().connect();
    Baton second = context().connect();
    for (int round = 0; round < 100; round++) {
      assertFree(first);
      assertFree(second);
    }
  }
}
