package dev.baton.demo;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class SaleResultTest {
  @Test
  void eachItemSoldOncePasses() {
    assertThat(newThreeItemResult(0, 0, 2L, 1L, 0L).findViolations()).isEmpty();
  }

  @Test
  void lostResponsePassesAndIsReportedAsUnknown() {
    SaleResult result = newThreeItemResult(5, 0, 2L, 0L);
    assertThat(result.findViolations()).isEmpty();
    assertThat(result.formatSummary()).contains("Sold 2 of 3", "unknown for 5 requests", "took 1");
  }

  @Test
  void moreSalesThanItemsFails() {
    assertThat(newThreeItemResult(0, 0, 3L, 2L, 1L, 0L).findViolations())
        .containsExactly("oversold by 1");
  }

  @Test
  void itemSoldTwiceFailsDespiteCorrectTotal() {
    assertThat(newThreeItemResult(1, 0, 2L, 2L, 0L).findViolations())
        .containsExactly("1 sales reported the same stock left as another");
  }

  @Test
  void remainingStockFails() {
    assertThat(newThreeItemResult(0, 1, 2L, 1L).findViolations())
        .containsExactly("the stock ended at 1, not 0");
  }

  @Test
  void unaccountedItemsFail() {
    assertThat(newThreeItemResult(0, 0, 0L).findViolations())
        .containsExactly("2 items left the stock with no buyer");
  }

  private static SaleResult newThreeItemResult(
      int lostResponses, long remainingStock, Long... stockAfterEachSale) {
    return new SaleResult(3, List.of(stockAfterEachSale), 0, 0, lostResponses, remainingStock);
  }
}
