package dev.baton.bench.clients;

import dev.baton.Baton;
import dev.baton.Lease;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Many locks of one client, which are held and not used. */
public final class HeldLocks {
  private static final int MAX_IN_FLIGHT = 1000;

  private final List<Lease> leases;

  /** Waits until all are granted. */
  public HeldLocks(List<CompletableFuture<Lease>> requests) {
    leases = requests.stream().map(CompletableFuture::join).toList();
  }

  /** Acquires the names from {@code prefix + 0} to {@code prefix + (count - 1)}. */
  public static HeldLocks acquireAll(Baton baton, String prefix, int count) {
    return acquireAll(count, i -> baton.acquireAsync(prefix + i, BatonClient.WAIT));
  }

  public static HeldLocks acquireAll(int count, IntFunction<CompletableFuture<Lease>> acquirer) {
    Semaphore inFlight = new Semaphore(MAX_IN_FLIGHT);
    return new HeldLocks(
        IntStream.range(0, count)
            .mapToObj(i -> {
              inFlight.acquireUninterruptibly();
              return acquirer.apply(i).whenComplete((lease, failure) -> inFlight.release());
            })
            .toList());
  }

  public int countLost() {
    return (int) leases.stream().filter(lease -> !lease.isValid()).count();
  }

  /** Throws if any was lost. */
  public void ensureValid() {
    leases.forEach(Lease::ensureValid);
  }

  /** Throws if any was lost. */
  public void release() {
    ensureValid();
    CompletableFuture.allOf(
            leases.stream().map(Lease::closeAsync).toArray(CompletableFuture<?>[]::new))
        .join();
  }
}
