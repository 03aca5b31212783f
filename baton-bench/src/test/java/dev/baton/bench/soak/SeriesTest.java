package dev.baton.bench.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import org.junit.jupiter.api.Test;

class SeriesTest {
  private static boolean isGrowing(double... samples) {
    Series series = new Series(4);
    Arrays.stream(samples).forEach(series::add);
    return series.isGrowing();
  }

  @Test
  void steadyIncreaseIsGrowth() {
    assertThat(isGrowing(10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32)).isTrue();
  }

  @Test
  void stepAfterWarmUpIsGrowth() {
    assertThat(isGrowing(10, 10, 10, 10, 10, 10, 10, 15, 15, 15, 15, 15)).isTrue();
  }

  @Test
  void warmUpPeaksAndRiseWithinToleranceAreNotGrowth() {
    assertThat(isGrowing(1, 5, 20, 30, 30, 30, 30, 30, 30, 30, 30, 30)).isFalse();
    assertThat(isGrowing(10, 10, 10, 10, 10, 10, 90, 10, 10, 10, 90, 90)).isFalse();
    assertThat(isGrowing(10, 10, 10, 10, 10, 10, 10, 14, 14, 14, 14, 14)).isFalse();
  }
}
