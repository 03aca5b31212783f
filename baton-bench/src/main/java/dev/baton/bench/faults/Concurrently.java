package dev.baton.bench.faults;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Starts servers and clients together, so that their first grace periods overlap. */
public final class Concurrently {
  private Concurrently() {}

  /** Calls {@code factory} with each index below {@code count}, each on its own thread. */
  public static <T> List<T> create(int count, IntFunction<T> factory) {
    List<CompletableFuture<T>> results =
        IntStream.range(0, count)
            .mapToObj(index ->
                CompletableFuture.supplyAsync(
                    () -> factory.apply(index), Thread.ofPlatform().daemon()::start))
            .toList();
    return results.stream().map(CompletableFuture::join).toList();
  }
}
