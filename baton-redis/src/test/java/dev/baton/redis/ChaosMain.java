package dev.baton.redis;

import dev.baton.testkit.chaos.Report;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;

/** What {@code scripts/chaos} runs. */
final class ChaosMain {
  private ChaosMain() {}

  /** Takes a store, minutes, a seed, and an empty directory for the clients' event logs. */
  public static void main(String[] args) throws IOException {
    Duration duration = Duration.ofMinutes(Long.parseLong(args[1]));
    Report report;
    try (ChaosServers servers = start(args[0])) {
      report = servers.run(duration, Long.parseLong(args[2]), Path.of(args[3]));
    }
    System.exit(report.violations().isEmpty() ? 0 : 1);
  }

  private static ChaosServers start(String store) {
    // With a shorter one, concurrent runs on a small machine lose most leases to the load.
    Duration lease = Duration.ofSeconds(2);
    // Longer than the servers' fastest failovers, and shorter than their slow ones.
    Duration failoverLease = Duration.ofSeconds(3);
    return switch (store) {
      case "redis" -> new RedisChaos(lease);
      case "sentinel" -> new SentinelChaos(failoverLease);
      case "cluster" -> new ClusterChaos(failoverLease);
      case "quorum" -> new QuorumChaos(lease);
      default -> throw new IllegalArgumentException("Unknown store: " + store);
    };
  }
}
