package dev.baton;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class BatonBuilderTest {

  @Test
  void connectNamesTheMissingStoreModule() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Baton.connect("redis://:hunter2@127.0.0.1:1"))
        .withMessageContaining("dev.baton:baton-redis")
        .withMessageNotContaining("hunter2");
  }

  @Test
  void connectWithoutUrlShowsAnExample() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Baton.builder().connect())
        .withMessageContaining("redis://localhost:6379");
  }

  @Test
  void invalidSettingNamesItsValueAndRule() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Baton.builder().lease(Duration.ofMillis(10)))
        .withMessage("lease must be from 1 s to 1 h, but is 10 ms");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Baton.builder().maxHold(Duration.ofSeconds(Long.MAX_VALUE)))
        .withMessageStartingWith("maxHold must be from 1 ms");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Baton.builder().namespace("Maë"))
        .withMessageContainingAll("namespace must be", "A-Z a-z 0-9", "\"Maë\"");
  }

  @Test
  void urlIgnoresSchemeCaseAndSurroundingSpaces() {
    try (Baton clean = Baton.connect("memory:typed");
        Baton typed = Baton.connect(" MEMORY:typed\r\n");
        Lease held = clean.acquire("a", Duration.ZERO)) {
      assertThat(typed.tryAcquire(held.name())).isEmpty();
    }
  }
}
