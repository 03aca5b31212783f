package dev.baton.internal.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.internal.support.SharedConfirmation.Reading;
import java.time.Duration;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class SharedConfirmationTest {
  private static final Duration HEARTBEAT = Duration.ofSeconds(1);
  private static final long MILLI = 1_000_000;

  /** A store on which other clients confirm a ticket at once, and one client that reads it. */
  private static final class Model {
    final SharedConfirmation client = new SharedConfirmation(HEARTBEAT, Duration.ofSeconds(9), 0);
    long nowNanos;
    long clockOffsetNanos = Duration.ofDays(1).toNanos();
    long ticket;
    long ticketMicros;
    long ticketNanos;

    void advance(long millis) {
      nowNanos += millis * MILLI;
    }

    void confirmTicket() {
      ticket++;
      ticketMicros = getStoreMicros();
      ticketNanos = nowNanos;
    }

    void read() {
      client.observe(new Reading(0, getStoreMicros(), ticket, ticket, ticketMicros), nowNanos);
    }

    long getStoreMicros() {
      return (nowNanos + clockOffsetNanos) / 1000;
    }
  }

  @Test
  void confirmationOfAnotherClientCountsFromItsTicket() {
    Model model = new Model();
    model.read();
    model.advance(800);
    model.confirmTicket();
    model.advance(200);

    model.read();

    assertThat(model.client.getConfirmedAtNanos()).isEqualTo(800 * MILLI);
  }

  @Test
  void ticketFromBeforeFirstReadingDoesNotCount() {
    Model model = new Model();
    model.confirmTicket();
    model.advance(5000);
    model.clockOffsetNanos -= 5000 * MILLI;

    model.read();
    model.advance(100);
    model.read();

    assertThat(model.client.getConfirmedAtNanos()).isZero();
  }

  @Test
  void oneClockStepBetweenReadingsNeverDelaysConfirmationTime() {
    assertErrorIsAtMost(Duration.ZERO, 1);
  }

  @Test
  void anyClockStepsDelayConfirmationTimeByAtMostOneHeartbeat() {
    assertErrorIsAtMost(HEARTBEAT, Integer.MAX_VALUE);
  }

  private static void assertErrorIsAtMost(Duration maxError, int maxStepsBetweenReadings) {
    SplittableRandom random = new SplittableRandom(1);
    Model model = new Model();
    int stepCount = 0;
    for (int event = 0; event < 50_000; event++) {
      model.advance(random.nextLong(2000));
      switch (random.nextInt(3)) {
        case 0 -> model.confirmTicket();
        case 1 -> {
          if (stepCount++ < maxStepsBetweenReadings) {
            model.clockOffsetNanos += random.nextLong(-5000, 5000) * MILLI;
          }
        }
        default -> {
          model.read();
          stepCount = 0;
          assertThat(model.client.getConfirmedAtNanos() - model.ticketNanos)
              .isLessThanOrEqualTo(maxError.toNanos());
        }
      }
    }
    assertThat(model.client.getConfirmedAtNanos()).isGreaterThan(model.nowNanos - 60_000 * MILLI);
  }
}
