package dev.baton.simulation;

import static dev.baton.simulation.Scenario.STORE_TIMEOUT_NANOS;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockListener;
import dev.baton.internal.engine.DefaultBaton;
import dev.baton.internal.engine.EngineSettings;
import dev.baton.internal.engine.dispatch.EngineRuntime;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.StoreSettings;
import java.time.Duration;
import java.util.List;

/** One application process: the real engine on a simulated runtime and driver. */
final class SimulatedClient implements LockListener {
  final SimulatedProcess process;
  final NetworkLink link;
  final SimulatedDriver driver;
  final Baton baton;
  private final EventLoop loop;
  private long lastAcquiredAtNanos;
  private boolean closed;

  SimulatedClient(Simulation simulation, String name) {
    loop = simulation.loop;
    process =
        new SimulatedProcess(
            name, loop, simulation.random, simulation.scenario.getMaxClockSkewNanos());
    link = new NetworkLink(simulation, process);
    StoreSettings settings =
        new StoreSettings(
            "",
            "simulation",
            simulation.scenario.configuredLease(),
            Duration.ofNanos(STORE_TIMEOUT_NANOS),
            null);
    driver = new SimulatedDriver(simulation, link, settings);
    baton =
        new DefaultBaton(
            (_, _) -> driver,
            settings,
            // A closeTimeout of zero keeps close() from waiting in real time.
            new EngineSettings(Duration.ZERO, Duration.ofDays(1), null, null, List.of(this)),
            new EngineRuntime(process.clock, new SimulatedTimer(process), process));
  }

  @Override
  public void acquired(String name, Duration waited) {
    lastAcquiredAtNanos = loop.getNowNanos();
  }

  long getLastAcquiredAtNanos() {
    return lastAcquiredAtNanos;
  }

  boolean isActive() {
    return !closed && !process.hasCrashed();
  }

  /** Blocks until the store has responded or {@code storeTimeout} has passed. */
  void close() {
    closed = true;
    baton.close();
  }

  /** Does what {@link Baton#breakLock} does, without blocking. */
  void breakLock(Lease lease) {
    var _ = driver.execute(new StoreQuery.Revoke(lease.name(), lease.token()));
    driver.flush();
  }

  @Override
  public String toString() {
    return process.name;
  }
}
