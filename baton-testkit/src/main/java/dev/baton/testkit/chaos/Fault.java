package dev.baton.testkit.chaos;

import java.util.function.Consumer;

/**
 * One kind of fault.
 *
 * @param kind the name of the fault in the report
 * @param injector injects the fault, and returns once it has repaired it
 * @param mayLoseData whether a server may lose a write, which allows a job's tick to run twice
 */
public record Fault(String kind, Consumer<FaultRandom> injector, boolean mayLoseData) {
  public Fault(String kind, Consumer<FaultRandom> injector) {
    this(kind, injector, false);
  }

  /** Returns a copy with {@code mayLoseData} set. */
  public Fault withDataLoss() {
    return new Fault(kind, injector, true);
  }
}
