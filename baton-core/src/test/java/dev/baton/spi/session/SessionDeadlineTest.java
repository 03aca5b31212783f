package dev.baton.spi.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.spi.StoreSettings;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class SessionDeadlineTest {
  private static final long SECOND = 1_000_000_000;

  // Close to overflow, as the monotonic clock may be.
  private final AtomicLong clock = new AtomicLong(Long.MAX_VALUE - 5 * SECOND);
  private final long start = clock.get();
  private final SessionDeadline session =
      new SessionDeadline(
          new StoreSettings(
              "memory:", "baton", Duration.ofSeconds(10), Duration.ofSeconds(3), null),
          start,
          clock::get);

  @Test
  void isValidUntilLatestLeaseStartPlusLeaseMinusMargin() {
    clock.set(start + 8 * SECOND);
    session.renew(start + 2 * SECOND);
    session.renew(start + SECOND);
    clock.set(start + 11 * SECOND - 1);
    assertThat(session.isValid()).isTrue();
    clock.incrementAndGet();
    assertThat(session.isValid()).isFalse();
  }

  @Test
  void renewAfterExpiryHasNoEffect() {
    clock.set(start + 9 * SECOND);
    session.renew(start + 8 * SECOND);
    assertThat(session.isValid()).isFalse();
  }
}
