package dev.baton.testkit.chaos;

import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.LocalServer;
import dev.baton.testkit.SteppingClock;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/** Steps of a server's wall clock, each followed by its correction. */
public final class ClockFaults {
  /** The longest time until a server's processes read a new offset. */
  private static final double STEP_DELAY_SECONDS = 2;

  private ClockFaults() {}

  /** Returns no faults unless {@link SteppingClock} is enabled. */
  public static List<Fault> create(
      Network network, Function<FaultRandom, ? extends LocalServer> targetSelector) {
    if (!SteppingClock.isEnabled()) {
      return List.of();
    }
    return List.of(
        new Fault(
            "clock stepped forward",
            faultRandom -> stepClock(targetSelector.apply(faultRandom), 1, faultRandom)),
        new Fault(
            "clock stepped backward",
            faultRandom -> stepClock(targetSelector.apply(faultRandom), -1, faultRandom)),
        new Fault(
            "clock stepped forward while clients fall silent",
            faultRandom -> {
              LocalServer server = targetSelector.apply(faultRandom);
              SteppingClock.setOffset(server, pickStep(faultRandom));
              // A link must be silent, and its lease still valid, when the step takes effect.
              for (int count = 0;
                  count < 2 * STEP_DELAY_SECONDS / getLeaseSeconds(faultRandom);
                  count++) {
                network.injectClientFault(faultRandom, FaultProxy::partition);
                faultRandom.sleepLeases(0.5, 0.7);
                network.heal();
              }
              correctClock(server, faultRandom);
            }));
  }

  private static void stepClock(LocalServer server, int sign, FaultRandom faultRandom) {
    SteppingClock.setOffset(server, pickStep(faultRandom).multipliedBy(sign));
    awaitStep(faultRandom);
    correctClock(server, faultRandom);
  }

  private static void correctClock(LocalServer server, FaultRandom faultRandom) {
    SteppingClock.setOffset(server, Duration.ZERO);
    awaitStep(faultRandom);
  }

  /** The servers' own timers stall for as long as a backward step, so it is only a few leases. */
  private static Duration pickStep(FaultRandom faultRandom) {
    return faultRandom.lease().multipliedBy(faultRandom.random().nextInt(2, 10));
  }

  private static void awaitStep(FaultRandom faultRandom) {
    double leases = STEP_DELAY_SECONDS / getLeaseSeconds(faultRandom);
    faultRandom.sleepLeases(leases, leases + 1);
  }

  private static double getLeaseSeconds(FaultRandom faultRandom) {
    return faultRandom.lease().toMillis() / 1e3;
  }
}
