package dev.baton.internal.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DurationsTest {

  @Test
  void parseAcceptsEveryUnitAndIso8601InAnyCase() {
    assertThat(Stream.of("0", "7ns", "7 US", " 7ms ", "7S", "7m", "7h", "7d", "pt1.5s"))
        .map(text -> Durations.parse("wait", text))
        .containsExactly(
            Duration.ZERO,
            Duration.ofNanos(7),
            Duration.ofNanos(7000),
            Duration.ofMillis(7),
            Duration.ofSeconds(7),
            Duration.ofMinutes(7),
            Duration.ofHours(7),
            Duration.ofDays(7),
            Duration.ofMillis(1500));
  }

  @Test
  void parseNamesTheSettingAndTheInvalidText() {
    for (String text : List.of("", "60", "-1s", "PT-1S", "P", "1.5s", "9".repeat(18) + "d")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Durations.parse("wait", text))
          .withMessageContainingAll("wait must be", '"' + text + '"');
    }
  }
}
