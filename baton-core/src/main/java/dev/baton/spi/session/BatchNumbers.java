package dev.baton.spi.session;

import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * Numbers the batches of a session, and recognizes a number that another process has used.
 *
 * <p>Two processes that start from one memory snapshot have the same session, but each must
 * reconnect. Every reconnect skips a random range of numbers, so their numbers then differ.
 */
final class BatchNumbers {
  private static final long MAX_GAP_SIZE = 1 << 28;

  /** The skipped numbers, from {@code first} to {@code last} inclusive. */
  private record Gap(long first, long last) {}

  private final LongSupplier entropy;
  private final List<Gap> gaps = new ArrayList<>();
  private long lastNumber;
  private long acknowledgedNumber;
  private boolean skipsBeforeNext;

  BatchNumbers(LongSupplier entropy) {
    this.entropy = entropy;
  }

  long nextNumber() {
    if (skipsBeforeNext) {
      skipsBeforeNext = false;
      long gapSize = 1 + Math.floorMod(entropy.getAsLong(), MAX_GAP_SIZE);
      gaps.add(new Gap(lastNumber + 1, lastNumber + gapSize));
      lastNumber += gapSize;
    }
    return ++lastNumber;
  }

  /** Returns the number of the last batch that the store has recorded, or 0. */
  long getAcknowledgedNumber() {
    return acknowledgedNumber;
  }

  void acknowledge(long number) {
    acknowledgedNumber = number;
    gaps.clear();
  }

  void handleConnectionLoss() {
    skipsBeforeNext = true;
  }

  boolean isFromAnotherProcess(long number) {
    return number > lastNumber
        || gaps.stream().anyMatch(gap -> number >= gap.first() && number <= gap.last());
  }

  /** Starts again for a new session, which keeps the numbers far below 2^53. */
  void reset() {
    acknowledge(0);
    lastNumber = 0;
  }
}
