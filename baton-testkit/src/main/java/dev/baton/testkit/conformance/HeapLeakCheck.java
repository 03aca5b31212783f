package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.awaitFailure;
import static dev.baton.testkit.Await.waitUntilAsserted;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.testkit.ChildJvm;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Detects memory leaks in a client. The client runs in a child JVM, so that concurrent tests add no
 * noise to the measurement of its live heap.
 */
final class HeapLeakCheck implements AutoCloseable {
  /** Covers resized buffers. With 50,000 names, a leak of 21 bytes per name exceeds it. */
  private static final long MAX_GROWTH_BYTES = 1 << 20;

  private static final Duration COMMAND_TIMEOUT = Duration.ofMinutes(10);
  private static final int MAX_IN_FLIGHT = 1000;

  private enum Command {
    USE_NAMES,
    FAIL_CALLS,
    MEASURE_HEAP
  }

  private final ChildJvm jvm;
  private long baselineBytes;

  HeapLeakCheck(String url, Duration storeTimeout) {
    // Otherwise a full collection may leave dead objects in place, and count them as used.
    List<String> options = List.of("-XX:MarkSweepDeadRatio=0");
    jvm = ChildJvm.startLightweight(Main.class, options, url, storeTimeout.toString());
  }

  /** Acquires and releases {@code count} names that the client has not used before. */
  void useNames(int count) {
    execute(Command.USE_NAMES, count);
  }

  /** Makes {@code count} calls with new 1 KB names. All must report that the store is down. */
  void failCalls(int count) {
    execute(Command.FAIL_CALLS, count);
  }

  /** Measures the live heap. Call it after a warm-up, which loads classes and sizes buffers. */
  void recordBaseline() {
    baselineBytes = execute(Command.MEASURE_HEAP, 0);
  }

  void assertNoGrowth() {
    waitUntilAsserted(() ->
        assertThat(execute(Command.MEASURE_HEAP, 0) - baselineBytes)
            .as("growth of the live heap in bytes")
            .isLessThan(MAX_GROWTH_BYTES));
  }

  private long execute(Command command, int count) {
    jvm.send(command + " " + count);
    return Long.parseLong(jvm.nextLine(COMMAND_TIMEOUT));
  }

  @Override
  public void close() {
    jvm.close();
  }

  /** The main class of the child JVM. It exits if a command fails. */
  static final class Main {
    private final Baton baton;
    private long nameCount;

    private Main(Baton baton) {
      this.baton = baton;
    }

    public static void main(String[] args) {
      try (Baton baton =
          Baton.builder()
              .url(args[0])
              .storeTimeout(Duration.parse(args[1]))
              .connectInBackground()) {
        Main main = new Main(baton);
        for (String line = IO.readln(); line != null; line = IO.readln()) {
          String[] words = line.split(" ", 2);
          IO.println(main.execute(Command.valueOf(words[0]), Integer.parseInt(words[1])));
        }
      }
    }

    private long execute(Command command, int count) {
      return switch (command) {
        case USE_NAMES -> useNames(count);
        case FAIL_CALLS -> failCalls(count);
        case MEASURE_HEAP -> measureLiveHeap();
      };
    }

    private long useNames(int count) {
      Queue<CompletableFuture<?>> inFlight = new ArrayDeque<>();
      for (int i = 0; i < count; i++) {
        if (inFlight.size() == MAX_IN_FLIGHT) {
          inFlight.remove().join();
        }
        inFlight.add(
            baton
                .acquireAsync("order:" + nameCount++, TEST_TIMEOUT)
                .thenCompose(Lease::closeAsync));
      }
      inFlight.forEach(CompletableFuture::join);
      return count;
    }

    private long failCalls(int count) {
      IntStream.range(0, count)
          .mapToObj(_ -> baton.acquireAsync("x".repeat(1000) + nameCount++, Duration.ZERO))
          .toList()
          .forEach(
              call -> assertThat(awaitFailure(call)).isInstanceOf(StoreUnavailableException.class));
      return count;
    }

    private static long measureLiveHeap() {
      ManagementFactory.getMemoryMXBean().gc();
      return ManagementFactory.getMemoryPoolMXBeans().stream()
          .filter(pool -> pool.getType() == MemoryType.HEAP)
          .mapToLong(pool -> pool.getCollectionUsage().getUsed())
          .sum();
    }
  }
}
