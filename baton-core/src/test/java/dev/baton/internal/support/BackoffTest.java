package dev.baton.internal.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class BackoffTest {

  @Test
  void delaysDoubleUpToTheMaximumUntilReset() {
    Backoff backoff = new Backoff(Duration.ofNanos(10), Duration.ofNanos(50));
    assertThat(LongStream.generate(backoff::nextDelayNanos).limit(5))
        .containsExactly(10L, 20L, 40L, 50L, 50L);
    backoff.reset();
    assertThat(backoff.nextDelayNanos()).isEqualTo(10);
  }
}
