package dev.baton.bench.scenarios;

import java.util.concurrent.atomic.AtomicLongArray;

/** Updates {@link Counters}, and keeps their expected values in memory. */
final class CounterVerifier {
  private final AtomicLongArray expected;

  CounterVerifier(int size) {
    expected = new AtomicLongArray(size);
  }

  void add(Counters counters, int counter, long amount) {
    counters.add(counter, amount);
    expected.addAndGet(counter, amount);
  }

  void verify(Counters counters) {
    for (int counter = 0; counter < expected.length(); counter++) {
      long value = counters.read(counter);
      if (value != expected.get(counter)) {
        throw new IllegalStateException(
            "The counter lost updates, so two threads held the lock at once: it is "
                + value
                + " and should be "
                + expected.get(counter));
      }
    }
  }
}
