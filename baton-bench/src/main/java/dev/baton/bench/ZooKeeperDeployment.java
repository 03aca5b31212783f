package dev.baton.bench;

import dev.baton.testkit.ZooKeeperEnsemble;
import java.time.Duration;
import java.util.List;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.zookeeper.ZooKeeper;

/** One ZooKeeper server, with its default timing and durability. */
final class ZooKeeperDeployment implements Deployment {
  private final ZooKeeperEnsemble ensemble = ZooKeeperEnsemble.startWithDefaults(1);

  @Override
  public String url(Workload.Distance distance) {
    return ensemble.url();
  }

  @Override
  public Duration cpuTime() {
    return ensemble.cpuTime();
  }

  @Override
  public String getCommandUnit() {
    return "requests, with pings,";
  }

  @Override
  public long countCommands() {
    return readStatistic("Received: ");
  }

  @Override
  public List<Gauge> createSizeGauges() {
    return List.of(
        new Gauge(
            "Nodes", Gauge.ENTRY_COUNT_TOLERANCE, () -> (double) readStatistic("Node count: ")));
  }

  private long readStatistic(String label) {
    return ensemble
        .leader()
        .sendCommand("srvr")
        .lines()
        .filter(line -> line.startsWith(label))
        .mapToLong(line -> Long.parseLong(line.substring(label.length())))
        .findFirst()
        .orElseThrow(() ->
            new IllegalStateException("The srvr response has no line that starts with " + label));
  }

  @Override
  public String describe() {
    return "One ZooKeeper server with its default fsync, from the same artifact as the client";
  }

  @Override
  public List<Class<?>> getLibraryClasses() {
    return List.of(InterProcessMutex.class, ZooKeeper.class);
  }

  @Override
  public void close() {
    ensemble.close();
  }
}
