package dev.baton.bench;

import static dev.baton.bench.Table.formatNumber;

import dev.baton.Baton;
import dev.baton.bench.clients.HeldLocks;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Measures the store commands and the heap of a client that holds many locks and is idle. */
@Command(
    name = "idle",
    description = "Holds many locks, idle: store commands a second, and heap per lock.")
final class IdleCostCommand implements Callable<Integer> {
  private static final int MAX_COMMANDS_PER_SECOND = 10;
  private static final int KILOBYTE = 1000;

  @Option(
      names = "--locks",
      paramLabel = "COUNT",
      converter = PositiveNumberConverter.ForInteger.class,
      description = "Locks to hold. Default: 100,000, or 10,000 on ZooKeeper.")
  @Nullable Integer lockCountOption;

  @Mixin StoreOption storeOption = new StoreOption();

  @Option(
      names = {"-s", "--seconds"},
      converter = PositiveNumberConverter.class,
      description = "How long to hold them. Default: ${DEFAULT-VALUE}, which is two leases.")
  double seconds = 20;

  @Override
  public Integer call() throws InterruptedException {
    int lockCount =
        Objects.requireNonNullElse(lockCountOption, storeOption.store.getMaxHeldLocks());
    System.err.println("Connecting, and waiting for the grace period of an empty store");
    try (Deployment store = storeOption.store.deploy();
        Baton baton = Baton.connect(store.url(Workload.Distance.NEAR))) {
      baton.acquire("first", Duration.ofMinutes(1)).close();
      long heapBefore = Gauge.measureLiveHeapBytes();
      System.err.println("Acquiring " + formatNumber(lockCount, 0) + " locks");
      HeldLocks held = HeldLocks.acquireAll(baton, "idle:", lockCount);
      double heapPerLock = (double) (Gauge.measureLiveHeapBytes() - heapBefore) / lockCount;

      System.err.println("Holding them for " + seconds + " s");
      double commandsPerSecond = measureCommandsPerSecond(store);
      held.release();

      Table table =
          new Table(
              formatNumber(lockCount, 0) + " locks held, idle", "Measured", "Target", "Result");
      table.add(
          "Store " + store.getCommandUnit() + " a second",
          formatNumber(commandsPerSecond, 1),
          MAX_COMMANDS_PER_SECOND + " or fewer",
          Table.formatResult(commandsPerSecond <= MAX_COMMANDS_PER_SECOND));
      table.add(
          "Bytes of heap a lock, with its name",
          formatNumber(heapPerLock, 0),
          "under " + formatNumber(KILOBYTE, 0),
          Table.formatResult(heapPerLock < KILOBYTE));
      System.out.print(table + Environment.describe(store));
      return 0;
    }
  }

  private double measureCommandsPerSecond(Deployment store) throws InterruptedException {
    Thread.sleep(store.getStatisticsDelay().toMillis());
    long first = store.countCommands();
    long before = store.countCommands();
    long commandsPerQuery = before - first;
    long start = System.nanoTime();
    Thread.sleep((long) (seconds * 1000));
    return (store.countCommands() - before - commandsPerQuery)
        / ((System.nanoTime() - start) / 1e9);
  }
}
