package dev.baton.redis.internal.quorum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.spi.Validity;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;

class MajorityValidityTest {
  private final AtomicBoolean firstGrantValid = new AtomicBoolean(true);
  private final MajorityValidity validity =
      new MajorityValidity(List.of(new Grant(firstGrantValid::get), new Grant(() -> true)), 2);

  @Test
  void grantAddedBeforeAnExpiryKeepsTheMajority() {
    validity.add(new Grant(() -> true));
    firstGrantValid.set(false);
    assertThat(validity.isValid()).isTrue();
  }

  @Test
  void grantAddedAfterAnUnobservedExpiryDoesNotRestoreTheMajority() {
    firstGrantValid.set(false);
    validity.add(new Grant(() -> true));
    assertThat(validity.isValid()).isFalse();
  }

  @Test
  void grantsOnTheSameSessionsHaveEqualSessionChecks() {
    List<Validity> sessions = List.of(new Grant(firstGrantValid::get), new Grant(() -> true));
    assertThat(new MajorityValidity(sessions, 2).createSessionCheck())
        .isEqualTo(new MajorityValidity(sessions.reversed(), 2).createSessionCheck());
  }

  @Test
  void sessionCheckFailsWithAnySessionAndItsReplacementOmitsThatSession() {
    validity.add(new Grant(() -> true));
    BooleanSupplier check = validity.createSessionCheck();
    assertThat(check.getAsBoolean()).isTrue();

    firstGrantValid.set(false);

    assertThat(check.getAsBoolean()).isFalse();
    assertThat(validity.createSessionCheck().getAsBoolean()).isTrue();
  }

  @Test
  void sessionCheckOfAMinorityFails() {
    firstGrantValid.set(false);
    assertThat(validity.createSessionCheck().getAsBoolean()).isFalse();
  }

  private record Grant(BooleanSupplier valid) implements Validity {
    @Override
    public boolean isValid() {
      return valid.getAsBoolean();
    }

    @Override
    public Duration getSafetyMargin() {
      return Duration.ZERO;
    }
  }
}
