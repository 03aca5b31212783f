package dev.baton.demo;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * The responses that the buyers of one sale got.
 *
 * @param lostResponses requests whose connection broke, each of which may or may not have sold an
 *     item
 */
record SaleResult(
    int items,
    List<Long> stockAfterEachSale,
    int soldOutResponses,
    int unavailableResponses,
    int lostResponses,
    long remainingStock) {

  boolean isOversold() {
    return getSoldCount() > items;
  }

  /** Returns what a correct lock would have prevented. */
  List<String> findViolations() {
    List<String> violations = new ArrayList<>();
    if (isOversold()) {
      violations.add("oversold by " + (getSoldCount() - items));
    }
    int duplicateCount = getSoldCount() - Set.copyOf(stockAfterEachSale).size();
    if (duplicateCount > 0) {
      violations.add(duplicateCount + " sales reported the same stock left as another");
    }
    if (remainingStock != 0) {
      violations.add("the stock ended at " + remainingStock + ", not 0");
    }
    if (countUnconfirmed() > lostResponses) {
      violations.add((countUnconfirmed() - lostResponses) + " items left the stock with no buyer");
    }
    return violations;
  }

  String formatSummary() {
    String summary =
        "  Sold %d of %d items; stock left: %d. %d buyers got \"sold out\"; %d retries on 503."
            .formatted(
                getSoldCount(), items, remainingStock, soldOutResponses, unavailableResponses);
    if (lostResponses == 0) {
      return summary;
    }
    return summary
        + "\n  Outcome unknown for %d requests whose responses were lost; by the stock, they took %d."
            .formatted(lostResponses, Math.max(0, countUnconfirmed()));
  }

  private int getSoldCount() {
    return stockAfterEachSale.size();
  }

  private long countUnconfirmed() {
    return items - remainingStock - getSoldCount();
  }
}
