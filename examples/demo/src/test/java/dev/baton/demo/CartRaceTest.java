package dev.baton.demo;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CartRaceTest {
  @ParameterizedTest
  @CsvSource({
    "60, 40, 0, false, ''",
    "61, 39, 0, true, oversold tea by 1",
    "60, 41, 0, false, 'cup has 60 sold and 41 in stock, which is not 100 in total'",
    "59, 41, 1, false, 'the stock of tea ended at 1, not 0'"
  })
  void resultReportsEachViolation(
      int cupsSold, int cupStock, int teaStock, boolean oversold, String expected) {
    CartRace.Result result =
        new CartRace.Result(
            Map.of("cup", cupsSold, "pot", 40, "tea", cupsSold + 40),
            Map.of("cup", cupStock, "pot", 60, "tea", teaStock));
    assertThat(String.join("; ", result.findViolations())).isEqualTo(expected);
    assertThat(result.isOversold()).isEqualTo(oversold);
  }
}
