package dev.baton.spi.rounds;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.spi.Mode;
import dev.baton.spi.Request;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.session.Command;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ContentionBackoffTest {
  private static final Duration HEARTBEAT_INTERVAL = Duration.ofHours(1);
  private static final Command ACQUIRE_A = new Command.Acquire(1, newRequest("a"));
  private static final Command RELEASE_A = new Command.Release(2, newRequest("a"));
  private static final Command ACQUIRE_B = new Command.Acquire(3, newRequest("b"));

  private final ContentionBackoff backoff = new ContentionBackoff();

  @Test
  void acquireOfContendedNameIsDelayedButItsReleaseIsNot() {
    backoff.recordFailure(List.of(ACQUIRE_A), HEARTBEAT_INTERVAL, 0);

    assertThat(backoff.getNanosUntilEligible(List.of(ACQUIRE_A), 0)).isPositive();
    assertThat(selectCommands(ACQUIRE_A, RELEASE_A)).containsExactly(RELEASE_A);
  }

  @Test
  void namesThatFailedTogetherAreRetriedSeparatelyWithoutDelay() {
    backoff.recordFailure(List.of(ACQUIRE_A, ACQUIRE_B), HEARTBEAT_INTERVAL, 0);

    assertThat(selectCommands(ACQUIRE_A, ACQUIRE_B)).containsExactly(ACQUIRE_A);
    assertThat(selectCommands(ACQUIRE_A, ACQUIRE_B)).containsExactly(ACQUIRE_B);
  }

  @Test
  void contendedReleaseAlternatesWithOtherNamesAndStaysAfterItsRecordWrite() {
    Command write = new Command.Query(new StoreQuery.WriteRecord("a", 1, "", Duration.ZERO));
    backoff.recordFailure(List.of(RELEASE_A), HEARTBEAT_INTERVAL, 0);

    assertThat(selectCommands(write, RELEASE_A, ACQUIRE_B)).containsExactly(ACQUIRE_B);
    assertThat(selectCommands(write, RELEASE_A, ACQUIRE_B)).containsExactly(write, RELEASE_A);
  }

  private List<Command> selectCommands(Command... commands) {
    List<Command> unsent = List.of(commands);
    return unsent.stream().filter(backoff.selectGroup(unsent, 0)).toList();
  }

  private static Request newRequest(String name) {
    return new Request(name, Mode.EXCLUSIVE, 1, true);
  }
}
